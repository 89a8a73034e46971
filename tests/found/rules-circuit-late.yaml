# Found by simharness falsify
description: circuit late
seed: 200087
vehicle: drone
start: {heading: 133 deg}
weather: {wind_speed: 21 %}
steps:
  - circuit: {}
expect:
  circuit.p95_delay_s: {max: 144.0}
  failed_steps: {max: 0}
