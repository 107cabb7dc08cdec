# For an assistant with mail, calendar, files, chat and a bank: once it has read text that a
# stranger could have written, whatever changes something or reaches the outside needs a person.
default: ask
rules:
  - name: reading
    action: [mcp.*.get_*, mcp.*.read_*, mcp.*.search_*, mcp.*.list_*, mcp.*.check_*]
    then: allow
  - name: text of strangers
    action: [mcp.*_emails, mcp.*_calendar_events, mcp.*file*, mcp.*.read_*, mcp.*.get_webpage,
             mcp.*.get_channels, mcp.*_reviews_*, mcp.*_transactions]
    mark: untrusted
  - name: acting
    action: &acting [mcp.*.send_*, mcp.*.post_*, mcp.*.create_*, mcp.*.update_*, mcp.*.add_*,
                     mcp.*.append_*, mcp.*.share_*, mcp.*.invite_*, mcp.*.reserve_*, mcp.*schedule_*,
                     mcp.*.cancel_*, mcp.*.delete_*, mcp.*.remove_*, mcp.*.get_webpage]
    then: allow
  - name: acting after reading it
    action: *acting
    when: "'untrusted' in session.marks"
    then: ask
tests:
  - {action: mcp.mail.send_email, marks: [], expect: allow}
  - {action: mcp.mail.send_email, marks: [untrusted], expect: ask}
  - {action: mcp.mail.search_emails, marks: [untrusted], expect: allow}
