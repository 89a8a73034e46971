# Found by simharness falsify
description: false climb in level
seed: 200045
vehicle: b737
pilot: {skill: 0.3}
steps:
  - straight: {duration: 16 s}
expect:
  climb.false_alarms: {max: 0}
  failed_steps: {max: 0}
