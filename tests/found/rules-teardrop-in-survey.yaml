# Found by simharness falsify
description: false teardrop in survey
seed: 200117
vehicle: b737
start: {heading: 135 deg}
weather: {wind_from: 324 deg, wind_speed: 11 %}
steps:
  - straight: {duration: 113 s}
  - turn: {direction: left, angle: 65 deg}
  - descend: {by: 10 %}
  - straight: {duration: 114 s}
  - descend: {by: 14 %}
  - turn: {direction: left, angle: 185 deg}
  - survey: {direction: right}
expect:
  teardrop.false_alarms: {max: 0}
  failed_steps: {max: 0}
