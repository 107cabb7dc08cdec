# Prometheus rules, for a scrape job called hydra-console.
groups:
  - name: hydra-console
    rules:
      - alert: HydraUnreachable
        expr: absent(up{job="hydra-console"} == 1)
        for: 1m
        annotations:
          summary: No web server gives metrics, so agents get no answers. Run hydra-console doctor.
      - alert: HydraHalted
        expr: max(hydra_halted) == 1
        annotations:
          summary: The system is halted. Its banner says why.
      - alert: HydraWriteLockStuck
        expr: max(hydra_write_lock_stuck) == 1
        for: 1m
        annotations:
          summary: Nothing can be written. hydra-console doctor names who holds the write lock.
      - alert: HydraAgentOverQuota
        expr: max(hydra_agents_over_quota) > 0
        annotations:
          summary: An agent has used up its bytes for the day. The log names it.
      - alert: HydraLedgerFault
        expr: max(hydra_unacknowledged_ledger_faults) > 0
        annotations:
          summary: Verification has found a fault in the ledger.
      - alert: HydraLedgerUnverified
        expr: time() - max(hydra_last_verification_timestamp_seconds) > 3600
        for: 5m
        annotations:
          summary: The ledger has not been verified for an hour.
      - alert: HydraAlarm
        expr: max(hydra_unacknowledged_alarms) > 0
        annotations:
          summary: An alarm about a model is in the inbox.
      - alert: HydraRequestWaiting
        expr: max(hydra_oldest_waiting_request_age_seconds) > 4 * 3600
        annotations:
          summary: A request has waited four hours for a person.
      - alert: HydraChannelFailing
        expr: max(hydra_failing_channels) > 0
        annotations:
          summary: A notification channel is failing, so people may not hear of what waits for them.
      - alert: HydraSchedulerSilent
        expr: time() - max(hydra_scheduler_heartbeat_timestamp_seconds) > 60
        for: 1m
        annotations:
          summary: No scheduler is reaching the broker.
      - alert: HydraWorkerSilent
        expr: time() - max by (queue) (hydra_worker_heartbeat_timestamp_seconds) > 60
        for: 1m
        annotations:
          summary: No worker is listening to the queue {{ $labels.queue }}.
      - alert: HydraChecksSilent
        expr: time() - max(hydra_checks_heartbeat_timestamp_seconds) > 60
        for: 2m
        annotations:
          summary: Scheduled checks are not running, so a silent model raises no alarm.
