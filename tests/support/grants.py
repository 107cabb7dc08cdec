from guardrails.autonomy import approving, gate


def give_grant(agent, approver, action="experiment", details=None, **terms):
    approval = gate.ask(action=action, details=details, actor=agent).approval
    grant = {"scope": "same", "seconds": 3600, **terms}
    approving.approve(approval=approval, digest=approval.digest, grant=grant, actor=approver)
    return approval.grant


def granted(world):
    return give_grant(world.agent, world.admin).id
