# The specialists that the architect proposes. Each shows in the roster, where one key starts it
# with its paths. A name that was started or turned down is not offered again.
agents:
#  - name: api
#    responsibility: The HTTP API, its errors and its docs
#    paths: ["src/api/**", "docs/api.md"]     # written into ownership.yaml when it starts
#    launch_prompt: |                         # optional: its first mail
#      Read src/api and report what the architecture gets wrong.
#    harness: claude                          # optional, as is model
