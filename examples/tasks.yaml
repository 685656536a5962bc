# Set CHECKOUT to where Hearth is, change the paths and the URL, and run: hearth tasks apply examples/tasks.yaml
- id: sync
  trigger: {type: cron, expr: "30 2 * * *"}
  action:
    type: command
    command: '"$CHECKOUT/.venv/bin/python" "$CHECKOUT/examples/sync.py" /srv/documents /mnt/usb/documents'
    env: &checkout {CHECKOUT: /opt/hearth}
  memory: {tags: [storage]}

- id: digest
  trigger: {type: cron, expr: "0 8 * * *"}
  action:
    type: command
    command: '"$CHECKOUT/.venv/bin/python" "$CHECKOUT/examples/digest.py" /srv/dumps /srv/camera'
    env: *checkout
  memory: {tags: [storage]}

- id: collector
  trigger: {type: cron, expr: "0 * * * *"}
  action:
    type: command
    command: '"$CHECKOUT/.venv/bin/python" "$CHECKOUT/examples/collector.py" http://localhost:8080/readings 8 /srv/readings'
    env: *checkout
  habits:
    parameters: {concurrency: [8, 2]}
    metric: refusals
    window_hours: 6
