description: >
  A client is drained and made eligible again. Its plugin must come back, or no volume can be mounted there.
tags: [drain, plugin]

known_bugs:
  - id: 27499
    at: undrain

steps:
  - drain: client-1
  - undrain: client-1
    id: undrain
    within: 30s
