description: A climb, a turn and a descent, in any wind.
vehicle: c172
weather: {wind_from: {uniform: [0 deg, 360 deg]}, wind_speed: {uniform: [0 kt, 15 kt]}}
steps:
  - straight: {duration: 30 s}
  - climb: {by: 300 ft, rate: {uniform: [400 ft/min, 700 ft/min]}}
  - turn: {direction: {choice: [left, right]}, angle: 120 deg, bank: {uniform: [15 deg, 30 deg]}}
  - descend: {by: 300 ft}
  - straight: {duration: 30 s}
expect: {f1: {min: 0.9}, median_delay_s: {max: 8}}
