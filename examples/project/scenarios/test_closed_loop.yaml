description: The turn ends when it is recognized, so a recognizer that misses it flies on to the timeout.
vehicle: c172
steps:
  - straight: {duration: 20 s}
  - turn: {direction: left, angle: 360 deg, bank: {uniform: [10 deg, 30 deg]}}
    until: {recognized: left_turn, timeout: 15 s}
  - straight: {duration: 20 s}
expect: {timeouts: {max: 0}}
