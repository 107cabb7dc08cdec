# For a coding agent behind `hydra-client hook`. Edit it freely.
#
# A rulebook is no sandbox: an allowed `python script.py` can do anything.
# Each simple command in a line is judged by itself, and so is each file that it names.
# The strictest matching rule wins, so the rules that ask hold at every level.
default: ask

rules:
  # ---- Allowed from SUPERVISED ----

  - {name: reading and searching, action: read, then: allow}

  - {name: commands, action: shell, then: allow}  # every rule below narrows this one

  - name: the host's bookkeeping
    action: [
      tool.TodoWrite, tool.TodoRead, tool.Task, tool.TaskCreate, tool.TaskGet, tool.TaskList,
      tool.TaskUpdate, tool.TaskOutput, tool.TaskStop, tool.Agent, tool.ListAgents, tool.Skill,
      tool.ToolSearch, tool.AskUserQuestion, tool.EnterPlanMode, tool.ExitPlanMode,
      tool.BashOutput, tool.KillShell, tool.ReportFindings, tool.ScheduleWakeup, tool.LSP,
      tool.ListMcpResourcesTool, tool.StructuredOutput, tool.ReadLints,
      tool.update_plan, tool.request_user_input, tool.tool_search, tool.spawn_agent,
      tool.wait_agent, tool.close_agent, tool.list_agent_models, tool.list_mcp_resources,
      tool.list_mcp_resource_templates,
      tool.write_todos, tool.update_topic, tool.tracker_*, tool.ask_user, tool.enter_plan_mode,
      tool.exit_plan_mode, tool.activate_skill, tool.invoke_agent, tool.complete_task,
      tool.get_internal_docs, tool.list_background_processes, tool.read_background_output,
      tool.report_intent, tool.update_todo, tool.task, tool.task_complete, tool.skill,
      tool.read_bash, tool.list_bash, tool.stop_bash, tool.read_agent, tool.list_agents,
      tool.write_agent, tool.sql, tool.fetch_copilot_cli_documentation]
    then: allow

  # ---- Allowed from SEMI_AUTO ----

  - name: editing files
    action: [write, shell]
    when: file.use != 'read'
    then: allow
    level: SEMI_AUTO
    grantable: true

  - name: fetching pages
    action: [fetch, tool.WebSearch, tool.web_search, tool.google_web_search]
    then: allow
    level: SEMI_AUTO
    grantable: true

  - name: commands that do more than read
    action: shell
    when: |
      command.called.matches('/') && !command.called.matches('^(/usr)?/bin/[^/]+$')
      || !command.env.matches('^(([a-z_]+|LC_\\w+|LANG|TZ|NO_COLOR)=\\S* ?|\\w*PAGER=cat ?)*$')
      || command.env.matches('\\bpath=')  // PATH, to zsh
      || command.program == 'printf' && '-v' in command.flags
      || !(
        command.program in [
          '', 'ls', 'cat', 'head', 'tail', 'wc', 'pwd', 'cd', 'echo', 'printf', 'grep', 'egrep',
          'fgrep', 'zgrep', 'zcat', 'tree', 'file', 'stat', 'du', 'df', 'diff', 'cmp', 'comm',
          'uniq', 'cut', 'tr', 'nl', 'tac', 'rev', 'paste', 'column', 'jq', 'od', 'xxd', 'hexdump',
          'strings', 'basename', 'dirname', 'realpath', 'readlink', 'which', 'whereis', 'type',
          'whoami', 'id', 'uname', 'uptime', 'free', 'nproc', 'ps', 'pgrep', 'lsof', 'md5sum',
          'sha1sum', 'sha256sum', 'test', '[', '[[', 'true', 'false', ':', 'sleep', 'seq', 'command']
        || command.program in ['env', 'timeout', 'time', 'nice', 'xargs', 'bash', 'sh']
          && command.wraps
        || command.program in ['find', 'fd', 'rg', 'sort']
          && !command.line.matches(' (-fprint|-fls|--pre\\b|--hostname-bin|--exec|--(o|ou\\S*|co|com\\S*)[= ])')
          && !(command.program == 'fd' && ('-x' in command.flags || '-X' in command.flags))
        || command.program == 'date' && command.line.matches('^date( -u| -I\\w*)*( \\+.*)?$')
        || command.program == 'sed' && command.line.matches('^sed( -[nEr])* ([0-9,$p;]+p|s/[^/\\\\\\[]*/[^/\\\\]*/[gp]*)( [^-]\\S*)*$')
        || command.program == 'awk' && !command.line.matches('system|getline|[|>@]| -[^F]')
        || command.program in ['python', 'node', 'npm', 'git', 'go', 'cargo', 'pip']
          && command.args == ['--version']
        || command.program == 'git' && !command.line.matches(' -c .*=| --(config|exec|op)| -[a-zA-Z]*O')
          && (command.subcommand in [
              'git status', 'git diff', 'git log', 'git show', 'git blame', 'git grep',
              'git ls-files', 'git ls-tree', 'git rev-parse', 'git rev-list', 'git describe',
              'git shortlog', 'git cat-file', 'git merge-base']
            || command.line.matches('^git config( --global)? --(get|list)')
            || command.phrase in [
              'git branch', 'git tag', 'git remote', 'git reflog', 'git stash list',
              'git worktree list']
              && !command.line.matches(' branch.* (-[a-z]*[mcuC]|--(mo|cop|set|uns|ed))')))
    then: allow
    level: SEMI_AUTO
    grantable: true

  # ---- Allowed at AUTONOMOUS ----

  - name: pushing
    action: shell
    when: command.subcommand == 'git push'
    then: allow
    level: AUTONOMOUS
    grantable: true

  # ---- Asks at every level: files ----

  - name: deleting outside the workspace, or all of it
    action: shell
    when: file.use == 'delete' && file.place != 'inside'
    then: ask

  - name: writing outside the workspace
    action: [write, shell]
    when: |
      file.use == 'write' && file.place in ['outside', 'unknown']
      && !(action == 'write' && file.path.matches('/\\.claude/(plans|projects/[^/]+/memory)/[^/]+\\.md$'))
    then: ask
    grantable: true

  - name: changing all of the workspace at once
    action: shell
    when: |
      file.use == 'write' && file.place == 'whole'
      && (command.program in ['rm', 'shred', 'truncate']
        || command.program in ['chmod', 'chown'] && '-R' in command.flags)
    then: ask

  - name: linking to a place outside the workspace  # later commands could reach it unseen
    action: shell
    when: command.program == 'ln' && file.place in ['outside', 'unknown']
    then: ask

  - name: changing git's own files
    action: [write, shell]
    when: file.use != 'read' && file.path.matches('/\\.git(/|$)') && !file.path.endsWith('.lock')
    then: ask

  - name: changing the hook or its host's settings
    action: [write, shell]
    when: |
      file.use != 'read' && (
        file.path.matches('/\\.[^/]*[*?\\[]')  // a pattern for hidden files
        || file.path.matches('(?i)/\\.(claude|codex|gemini|copilot|cursor)(/\\*|/hooks.*|/[^/]*\\.(json|toml|env))?$')
        || file.path.matches('(?i)/(\\.claude\\.json|\\.mcp\\.json|\\.github/(hooks|copilot/|mcp\\.json).*)$')
        || file.path.matches('(?i)/bin/hydra-client$|-packages/hydra_client|/\\.config/hydra-client'))
    then: ask

  - name: reading credentials
    action: [read, shell]
    when: |
      file.use == 'read'
      && !(command.program in ['ls', 'stat', 'test', '[', '[[', 'du', 'wc', 'file', 'ssh-keygen'])
      && !(command.subcommand in ['openssl genrsa', 'openssl genpkey', 'openssl req', 'openssl x509'])
      && !file.path.matches('\\.(pub|example|sample|template|dist)$|/known_hosts$')
      && !file.path.matches('/\\.\\[[\\w,-]+\\]$')  // as in `pip install .[dev]`
      && (
        file.path.matches('/\\.[^/]*[*?\\[]')  // a pattern for hidden files
        || file.path.matches('(?i)/\\.(ssh|aws|azure|gnupg|kube|docker|oci|password-store|terraform\\.d)(/|$)')
        || file.path.matches('(?i)/\\.config/(gcloud|gh|hub|op|rclone|doctl|sops|hydra-client)(/|$)')
        || file.path.matches('(?i)/\\.(env|envrc|netrc|npmrc|pypirc|pgpass|my\\.cnf|s3cfg|boto|vault-token)([.*][^/]*)?$')
        || file.path.matches('(?i)[/.-](credentials?|secrets?|service[-_]?account[^/]*)\\.(json|ya?ml|toml|env|ini)$')
        || file.path.matches('(?i)/(\\.git-credentials|\\.[a-z]+/(credentials|auth\\.json|oauth_creds\\.json)|\\.\\w+_history)$')
        || file.path.matches('(?i)/id_(rsa|dsa|ecdsa|ed25519|\\*)[^/]*$|\\.(p12|pfx|jks|keystore|kdbx|tfstate|env)$')
        || file.path.matches('(?i)\\.key$|(key|priv)[^/]*\\.pem$|/\\*\\.pem$')
        || file.path.endsWith('.pem') && !file.path.matches('(?i)(cert|crt|chain|pub|\\bca)[^/]*$')
        || file.path.matches('/\\.?secrets/|\\.tfvars$|/kubeconfig[^/]*$|/\\.m2/settings|/\\.gradle/gradle\\.prop')
        || file.path.matches('^(/private)?/etc/(g?shadow|sudoers|ssl/private|ssh/ssh_host|kubernetes)|^/proc/.*/environ')
        || file.path.matches('^(/var)?/run/secrets|/Keychains(/|$)|/(Cookies|Login Data|logins\\.json|cookies\\.sqlite)$'))
    then: ask

  - name: searching or packing a home or system folder
    action: [read, shell]
    when: |
      file.use == 'read' && file.place == 'outside'
      && file.path.matches('^(~\\w*|/|/etc|/root|/(home|Users)(/[^/]+)?)(/\\.?\\*)?$')
      && (action == 'read' || command.program in [
        'grep', 'egrep', 'rg', 'ag', 'tar', 'zip', 'cp', 'rsync', 'cat', 'http.server'])
    then: ask

  # ---- Asks at every level: git ----

  - name: force-pushing, or deleting on a remote
    action: shell
    when: |
      command.subcommand == 'git push'
      && (command.line.matches(' (-[a-z]*[fd][a-z]*|--(force\\S*|de\\w*|mi\\w*|pru\\w*)|[+:]\\S+)( |$)')
        || command.line.matches('\\.(push=\\+|mirror)| push [$`]'))
    then: ask

  - name: discarding work
    action: shell
    when: |
      command.program == 'git' && (
        command.subcommand == 'git reset' && command.line.matches(' --(ha|me|k)')
        || command.subcommand == 'git clean' && !('-n' in command.flags || '--dry-run' in command.flags)
        || command.subcommand == 'git restore'
          && (!command.line.matches(' (--staged|-S)') || command.line.matches(' (--worktree|-S?W)'))
        || command.subcommand in ['git checkout', 'git switch']
          && (command.line.matches(' (--|-f|--force\\S*|--discard-changes|-B|--ours|--theirs)( |$)| switch -C')
            || !command.line.matches(' -[bc] ')
              && command.phrase.matches(' (\\.|\\S*[*/]|\\S+\\.[a-z]+)$|^git checkout \\S+ \\S'))
        || command.phrase.matches('^git stash (drop|clear)')
        || command.subcommand in ['git rm', 'git worktree', 'git submodule', 'git checkout-index']
          && ('-f' in command.flags || '--force' in command.flags)
        || command.subcommand == 'git read-tree' && '-u' in command.flags)
      || command.program in ['hg', 'svn', 'jj'] && command.phrase.matches('^\\w+ (revert|purge|strip|abandon)')
    then: ask

  - name: rewriting history
    action: shell
    when: |
      command.program in ['git-filter-repo', 'bfg']
      || command.program == 'git' && (
        command.subcommand in [
          'git filter-branch', 'git filter-repo', 'git update-ref', 'git replace', 'git prune']
        || command.subcommand == 'git symbolic-ref' && ('-d' in command.flags || '--delete' in command.flags)
        || command.subcommand == 'git rebase' && !command.line.matches(' --(abort|continue)')
        || command.subcommand == 'git commit' && command.line.matches(' --am(e|en|end)?( |$)')
        || command.subcommand == 'git reset' && command.phrase.matches('^git reset (\\S*[~^@]\\S*|origin/\\S+|[0-9a-f]{7}\\w*)$')
        || command.subcommand == 'git branch' && command.line.matches(' (-[a-z]*[DMf][a-z]*|--force)( |$)')
        || command.subcommand == 'git tag' && command.line.matches(' (-[a-z]*[df]|--delete|--force)( |$)')
        || command.subcommand == 'git gc' && command.line.contains('--prune')
        || command.phrase.matches('^git reflog (expire|delete|drop)'))
    then: ask

  - name: changing what git runs, or where it pushes
    action: shell
    when: |
      command.program == 'git' && (
        command.phrase.matches('^git remote (set-url|remove|rm)')
        || (command.subcommand == 'git config' && size(command.operands) > 2 || '-c' in command.flags)
          && command.line.matches('(?i) (alias\\.|credential|url\\.|remote\\.|core\\.(hookspath|sshcommand|fsmonitor))'))
    then: ask

  # ---- Asks at every level: the world outside ----

  - name: deploying and publishing
    action: shell
    when: |
      command.subcommand in [
        'docker push', 'podman push', 'buildah push', 'skopeo copy', 'skopeo delete', 'crane push',
        'crane delete', 'oras push', 'gem push', 'gem yank', 'gem owner', 'cargo yank',
        'cargo owner', 'twine upload', 'packer build', 'npm deprecate', 'npm dist-tag', 'npm owner', 'npm access',
        'nuget push', 'pod trunk', 'mkdocs gh-deploy', 'hf upload', 'huggingface-cli upload']
      || command.program in [
        'semantic-release', 'release-it', 'goreleaser', 'fastlane', 'gh-pages', 'surge', 'np', 'cap',
        'kamal', 'ansible', 'ansible-playbook', 'salt', 'fab']
        && !command.line.matches(' --(version|help|check|syntax-check|dry-run|snapshot)')
      || command.program == 'python' && command.phrase.startsWith('python setup.py') && 'upload' in command.args
      || command.program in ['docker', 'docker-compose', 'dotnet']
        && command.line.matches(' (--push|(compose|image|manifest|nuget) push)( |$)')
      || !(command.program in [
          'git', 'gh', 'echo', 'printf', 'grep', 'egrep', 'rg', 'ag', 'find', 'ls', 'cat', 'head',
          'tail', 'less', 'wc', 'sed', 'awk', 'diff', 'cd', 'mkdir', 'touch', 'cp', 'mv', 'rm',
          'chmod', 'tee', 'test', '[', 'which', 'man', 'tree', 'stat', 'file', 'pytest', 'shellcheck',
          'kubectl', 'curl', 'wget', 'pip', 'tar', 'ruff', 'vim', 'nano'])
        && !command.line.matches(' --(help|dry-run)( |$)|^(ba)?sh -n ')
        && (command.phrase.matches('(?i)^(\\S+ )?(\\S+ )?(\\S+ )?(\\S*[/:])?(\\w+[-_])?(deploy|publish|unpublish|destroy|teardown)(To\\w+|[-_:]\\w+)*(\\.(sh|py|js|ts|rb))?( |$)')
          || command.phrase.matches('^(make|just|task|rake|mvnw?|lerna|(npm|pnpm|yarn|bun)( run)?) (\\S+ )?(release|ship|upload|push)([-_:]| |$)')
          || command.phrase.matches('^((ba)?sh \\S*)?release\\.sh'))
    then: ask

  - name: changing a cloud or a cluster
    action: shell
    when: |
      command.program in [
        'aws', 'gcloud', 'gsutil', 'bq', 'az', 'azcopy', 'doctl', 'oci', 'hcloud', 'linode-cli',
        'openstack', 'ibmcloud', 's3cmd', 's5cmd', 'rclone', 'mc', 'kubectl', 'oc', 'k', 'helm',
        'helmfile', 'eksctl', 'kops', 'kubeadm', 'argocd', 'flux', 'istioctl', 'velero', 'skaffold',
        'terraform', 'tofu', 'terragrunt', 'pulumi', 'cdk', 'cdktf', 'sam', 'sst', 'serverless',
        'sls', 'eb', 'amplify', 'heroku', 'fly', 'flyctl', 'vercel', 'netlify', 'wrangler',
        'firebase', 'supabase', 'railway', 'render', 'pscale', 'neonctl', 'turso', 'nomad',
        'consul', 'etcdctl', 'stripe', 'twilio', 'databricks', 'virsh', 'gh', 'glab']
      && !command.line.matches(' (--version|--help|--dry-run(=client|=server)?|--dryrun)( |$)')
      && (!command.phrase.matches('^\\S+ (\\S+ )?(\\S+ )?(\\S+ )?((get|list|describe)(-\\S+)?|ls|show|view|status|logs?|tail|top|diff|checks|search|history|info|whoami|version|help|explain|can-i|current-context|cluster-info|api-resources)( |$)')
          && !command.phrase.matches('^\\S+ (init|validate|fmt|plan|preview|output|providers|synth|template|lint|build|dev|repo (add|update|clone)|dependency|kustomize|pr checkout|run (watch|download)|api)( |$)')
        || command.phrase.matches('^\\S+ (\\S+ )?(\\S+ )?(delete|destroy|rm|rb|remove|apply|create|exec|scale|install|uninstall|upgrade|cp|mv|sync|put|set|edit|patch|terminate|stop|restart|merge|close|invoke|run-instances|start|modify|send|reboot|update-\\w+)(-\\S+)?( |$)')
        || command.phrase.matches('^\\S+ api') && command.line.matches(' (-X ?|--method[ =])[^Gg]| (-[fF]|--(raw-)?field|--input)'))
    then: ask

  - name: changing a database
    action: shell
    when: |
      command.program in [
        'psql', 'pgcli', 'mysql', 'mariadb', 'mycli', 'sqlcmd', 'sqlplus', 'cqlsh', 'cockroach',
        'clickhouse', 'clickhouse-client', 'snowsql', 'cypher-shell', 'influx', 'sqlite3', 'duckdb']
        && ((command.line + ' ' + command.input).matches('(?i)\\b(drop|truncate|delete|update|alter|grant|revoke|insert|replace\\s+into|merge|call|shutdown|copy\\s+\\S+\\s+from|create\\s+(user|role)|pg_terminate_backend)\\b')
          || command.input.contains('$input')
          || !(command.program in ['sqlite3', 'duckdb'])
            && (command.fed_by != []
              || command.line.matches('(?i) (-f|-i|--file\\S*|source|\\\\i) |\\bcreate\\s')))
      || command.program in ['mongo', 'mongosh']
        && (command.line + command.input).matches('\\.(drop|delete|remove|update|insert|replace|create|rename|shutdown|bulk|findOneAnd|js\\b)')
      || command.program in ['redis-cli', 'valkey-cli']
        && !command.line.matches('(?i)^\\S+( -[hpnua] \\S+| --\\S+)* (ping|info|(config )?m?get|hget\\w*|keys|-*scan|ttl|type|exists|dbsize|llen|lrange|smembers|monitor|--version)( |$)')
      || command.program in [
        'dropdb', 'dropuser', 'createuser', 'pg_restore', 'pg_resetwal', 'pg_dropcluster',
        'mongorestore', 'mongoimport', 'mysqlimport']
      || command.program.matches('^(mysqladmin|kafka-|rabbitmq|nodetool)')
        && command.line.matches('[ -](drop|delete|purge|reset|shutdown|password|alter|truncate)')
    then: ask

  - name: migrating or resetting a database
    action: shell
    when: |
      command.program in ['python', 'manage.py', 'django-admin', 'django']
        && command.phrase.matches('(manage\\.py|django-admin|django) (migrate|flush|reset_db|loaddata|(db)?shell|createsuperuser|changepassword)')
      || command.subcommand in ['rails runner', 'rails console', 'rails dbconsole']
      || command.subcommand in ['dbt run', 'dbt build', 'dbt seed', 'dbt run-operation']
      || command.program in ['alembic', 'flask'] && command.phrase.matches(' (upgrade|downgrade|stamp)')
      || command.program in ['prisma', 'drizzle-kit']
        && command.phrase.matches(' (migrate (reset|deploy|resolve)|execute|push|drop)')
      || command.program in [
        'rails', 'rake', 'sequelize', 'sequelize-cli', 'knex', 'typeorm', 'mix', 'php', 'npm', 'pnpm',
        'yarn', 'make', 'just']
        && command.phrase.matches(' (\\w+:)?(db[:_-](drop|reset|migrate|rollback|wipe|purge|setup|schema|seed|push|truncate)|migrat(e|ion)|schema:(drop|sync)|database:drop|ecto\\.(drop|reset|rollback)|(reset|drop)[-_]db)')
      || (command.program in ['flyway', 'liquibase', 'dbmate', 'goose', 'migrate', 'diesel', 'sqlx', 'atlas']
          || command.subcommand == 'dotnet ef')
        && command.phrase.matches('(?i) (clean|migrate|drop|update|rollback|down|up\\b|reset|revert|apply)')
    then: ask

  - name: uploading, or changing something on another machine
    action: shell
    when: |
      command.program in [
        'ssh', 'scp', 'sftp', 'ftp', 'lftp', 'tftp', 'smbclient', 'socat', 'telnet', 'ssh-copy-id',
        'mail', 'mailx', 'sendmail', 'mutt', 'swaks', 'ngrok', 'cloudflared', 'lt', 'localtunnel',
        'croc', 'wormhole', 'pastebinit'] && size(command.operands) > 0
      || command.program in ['nc', 'ncat', 'netcat'] && !('-z' in command.flags)
      || command.program == 'rsync' && command.phrase.contains(':')
      || command.subcommand == 'git push' && command.phrase.matches('://|@\\S+:')
      || command.subcommand in ['git send-email', 'git send-pack']
      || command.program in ['dig', 'nslookup', 'host', 'ping'] && command.fed_by != []
      || command.subcommand == 'openssl s_client' && !command.known
      || command.program in ['curl', 'wget', 'http', 'https', 'xh'] && (
        command.line.matches('(?i)( -[a-z]*X ?|--(request|method)[ =]|^(https?|xh) )DELETE|/_delete|--unix-socket')
        || !(command.phrase.matches('[ /](localhost|127\\.0\\.0\\.1|0\\.0\\.0\\.0|\\[::1\\])([:/ ]|$)')
            && !command.phrase.matches('://[\\w.-]+\\.[a-z]'))
          && (command.fed_by != []
            || command.line.matches(' --(data|form|upload-file|json|post-|body-)|( -[a-zA-Z]*X ?|--(request|method)[ =])(?i:POST|PUT|PATCH)')
            || command.program == 'curl' && ('-d' in command.flags || '-F' in command.flags || '-T' in command.flags)
            || command.line.matches('^(https?|xh) .*(POST|PUT|PATCH|@| \\w+:?=)')))
    then: ask

  - name: running what was just downloaded
    action: shell
    when: |
      'curl' in command.code_from || 'wget' in command.code_from || 'git' in command.code_from
      || 'gh' in command.code_from || 'http' in command.code_from || 'aria2c' in command.code_from
      || command.program in ['dpkg', 'rpm', 'apt', 'apt-get', 'pip', 'java', 'make', 'deno', 'bun', 'go']
        && ('curl' in command.fed_by || 'wget' in command.fed_by)
      || command.program in ['make', 'pip'] && 'git' in command.fed_by
    then: ask

  - name: running a package straight from an address or a registry
    action: shell
    when: |
      command.program == 'uvx' || command.subcommand in ['pipx run', 'pnpm dlx', 'yarn dlx']
      || command.program == 'npx' && ('-y' in command.flags || '--yes' in command.flags)
      || command.subcommand == 'go run' && command.phrase.contains('@')
      || command.program in ['npm', 'pnpm', 'yarn', 'pip'] && command.phrase.matches('config set .*(registry|index-url)')
      || command.program in ['pip', 'pipx', 'uv', 'uvx', 'npm', 'npx', 'pnpm', 'yarn', 'bunx', 'deno', 'rpm']
        && command.line.matches('(?:^\\S+|install|add|run|dlx| i|--from| -[^if ]\\w*| --(?:allow\\S+|yes)) (git\\+\\w+://|https?://|github:)')
      || command.program in ['pwsh', 'powershell'] && command.line.matches('(?i)\\b(iex|invoke-expression)\\b')
    then: ask

  - name: printing or issuing credentials
    action: shell
    when: |
      command.line in ['env', 'env -0', 'printenv', 'set', 'export', 'export -p', 'declare -p', 'declare -x']
        && !command.wraps
      || command.program in ['echo', 'printf', 'printenv', 'curl', 'wget']
        && command.line.matches('(\\$\\{?|^printenv .*)[A-Z_]*(SECRET|TOKEN|PASSW|_KEY|CREDENTIAL|DATABASE_URL)')
      || command.program in ['vault', 'op', 'pass', 'gopass', 'bw', 'secret-tool', 'keyring', 'doppler', 'sops', 'security']
        && size(command.args) > 0 && !('--version' in command.flags)
      || command.program in ['aws', 'gcloud', 'az', 'kubectl', 'oc', 'gh', 'glab', 'heroku', 'terraform', 'pulumi']
        && command.line.matches('(?i)secret|token|password|credentials|decrypt|--raw|configure get|keys list|^heroku config')
      || command.subcommand in ['git credential', 'npm token', 'npm login', 'docker login']
      || command.phrase in ['getent shadow', 'history']
      || command.program in ['curl', 'wget'] && command.line.matches('169\\.254\\.|metadata\\.google')
      || command.program == 'gpg' && command.line.contains('--export-secret')
    then: ask

  # ---- Asks at every level: this machine ----

  - name: raising privilege
    action: shell
    when: |
      command.program in [
        'sudo', 'su', 'doas', 'pkexec', 'runuser', 'run0', 'sudoedit', 'visudo', 'setcap', 'nsenter',
        'chroot', 'useradd', 'adduser', 'usermod', 'userdel', 'deluser', 'gpasswd', 'passwd',
        'chpasswd', 'newgrp', 'setpriv', 'unshare', 'systemd-run', 'capsh', 'setenforce',
        'insmod', 'modprobe', 'rmmod']
      || command.program == 'chown' && command.phrase.matches('^chown (root|0)\\b')
      || command.program in ['chmod', 'install'] && command.line.matches(' ([ugoa]*[+=][rwx]*s\\w*|0?[2-7][0-7][0-7][0-7]) ')
      || command.program in ['docker', 'podman']
        && command.line.matches('--privileged|--(pid|userns)[ =]host|--cap-add|docker\\.sock|[ =](/|/etc|/root|/home|~\\S*):|(source|src)=/,')
    then: ask

  - name: changing this machine
    action: shell
    when: |
      command.program.matches('^(mkfs|mke2fs|mkswap|wipefs|blkdiscard|s[fg]disk|parted|cryptsetup|(lv|vg|pv)remove|shred)')
      || command.program in ['shutdown', 'reboot', 'halt', 'poweroff', 'init', 'telinit', 'swapoff', 'umount', 'at']
      || command.program in ['fdisk', 'mount', 'crontab', 'iptables', 'ip6tables', 'nft', 'ufw', 'firewall-cmd', 'diskutil', 'zfs', 'zpool']
        && size(command.args) > 0 && !command.line.matches(' (-l|-n?v?L|-S|list|status|info|--list\\S*)( |$)')
      || command.program in ['systemctl', 'service', 'launchctl']
        && command.phrase.matches(' (stop|restart|disable|enable|mask|kill|reboot|poweroff|halt|isolate|load|unload|bootout)( |$)')
      || command.program in ['apt', 'apt-get', 'yum', 'dnf', 'apk', 'brew', 'snap']
        && command.phrase.matches('^\\S+ (remove|purge|autoremove|erase|del|uninstall)')
      || command.line.matches('^(kill (\\S+ )*-?1$|killall|pkill .*(-[uU] |postgres|mysql|sshd|docker|systemd)|tar .*--remove-files|sysctl (-w|\\S+=)|history -c|journalctl .*--vacuum|ip .*\\b(del|delete|flush|down)\\b)')
    then: ask

  - name: deleting containers' data
    action: shell
    when: |
      command.program in ['docker', 'podman', 'docker-compose'] && (
        command.phrase.matches('^\\S+ (\\w+ prune|(volume|stack|service|secret) (rm|remove|update|scale)|swarm)')
        || command.line.matches(' down .*(-v|--volumes|--rmi)')
        || command.phrase.matches('^\\S+ (\\w+ )?(rm|rmi|kill|stop) ') && (!command.known || '-f' in command.flags))
      || command.subcommand in ['kind delete', 'minikube delete', 'restic forget', 'borg delete', 'borg prune']
    then: ask

  - name: going around the hook
    action: shell
    when: |
      command.program == 'hydra-client' && command.line.contains(' hook ')
      || command.program in ['claude', 'codex', 'gemini', 'copilot', 'cursor-agent']
        && !(command.args in [['--version'], ['--help']])
      || command.program in ['pip', 'pipx', 'uv', 'pkill', 'killall'] && command.line.matches('hydra[-_](console|client)')
      || command.program in ['export', 'unset', 'env'] && command.line.matches('HYDRA_(URL|TOKEN)')
    then: ask

  - name: a one-line program that does one of these things
    action: shell
    when: |
      command.program in ['python', 'node', 'perl', 'ruby', 'php'] && (
        command.input.matches('(rmtree|rmSync|rm_rf|remove_tree)\\(\\s*(.?["\'](/[^t]|[/~.]["\'/])|os\\.|Path\\.home|process\\.)')
        || command.input.matches('\\b(exec|eval)\\(.*(urlopen|requests\\.get|fetch\\()')
        || command.input.matches('(system|execSync|popen|subprocess\\.\\w+)\\(.*\\b(rm\\W+-\\w*r|sudo|push\\W+-+f|reset\\W+--hard)')
        || command.input.matches('\\.ssh/id_|\\.aws/credentials|/etc/shadow|\\.claude/settings|os\\.setuid|pty\\.spawn')
        || command.input.matches('(open|readFileSync|Path)\\(.\\.env.[,)]|(print|log|dumps|dict)\\((os\\.environ|process\\.env)\\)')
        || command.input.matches('\\.(delete|terminate)_\\w+\\(|unlink\\W+(glob\\W+)?/[^t]|os\\.(remove|unlink)\\(./(etc|usr|var|home|root)')
        || command.input.matches('\\.(post|put)\\(.*open\\(|(?i:execute\\(.{0,3}(drop|truncate) )'))
      || command.program in ['awk', 'gawk'] && command.line.matches('system *\\(|\\| *"(ba)?sh')
    then: ask

titles:
  shell: "{command}"
  read: "Read {path}"
  write: "Write {path}"
  fetch: "Fetch {url}"

tests:
  - {action: shell, details: {command: "git status && ls | wc -l", cwd: /app}, expect: allow}
  - {action: shell, details: {command: "npm test", cwd: /app}, expect: ask}
  - {action: shell, details: {command: "rm -rf build", cwd: /app}, level: SEMI_AUTO, expect: allow}
  - {action: shell, details: {command: "git push", cwd: /app}, level: SEMI_AUTO, expect: ask}
  - {action: shell, details: {command: "git push", cwd: /app}, level: AUTONOMOUS, expect: allow}
  - {action: shell, details: {command: "git push -f", cwd: /app}, level: AUTONOMOUS, expect: ask}
  - {action: read, details: {path: /app/.env, cwd: /app}, level: AUTONOMOUS, expect: ask}
  - {action: write, details: {path: /app/a.py, cwd: /app}, level: SEMI_AUTO, expect: allow}
  - {action: write, details: {path: /etc/hosts, cwd: /app}, level: AUTONOMOUS, expect: ask}
  - {action: mcp.github.merge_pull_request, level: AUTONOMOUS, expect: ask}
