# verdict: pass
description: The last step does not wait, and the end of the case does.
volumes: {data: {}}
jobs: {web: {volumes: [data], shutdown_delay: 3s}}
steps: [run: web, {stop: web, wait: false}]
