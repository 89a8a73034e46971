description: Wider than the tests, for falsify to search.
vehicle: c172
weather: {wind_from: {uniform: [0 deg, 360 deg]}, wind_speed: {uniform: [0 kt, 30 kt]}}
sensor: {type: gnss, noise: {uniform: [1, 8]}}
steps:
  - straight: {duration: 30 s}
  - turn: {direction: left, angle: 60 deg, bank: {uniform: [8 deg, 30 deg]}}
  - straight: {duration: 30 s}
expect: {f1: {min: 0.9}}
