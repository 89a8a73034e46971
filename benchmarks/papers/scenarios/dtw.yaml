description: Four aircraft fly each pattern at many sizes, among ordinary turns and climbs that are none
vehicle: {choice: [c172, b737, f15, drone]}
start:
  latitude: {uniform: [-60, 60]}
  longitude: {uniform: [-180, 180]}
  heading: {uniform: [0 deg, 360 deg]}
weather:
  wind_from: {uniform: [0 deg, 360 deg]}
  wind_speed: {uniform: [1 %, 20 %]}
  turbulence: {choice: [none, light, moderate], weights: [3, 3, 1]}
pilot: {skill: {uniform: [0.2, 1]}}
sensor: {type: {choice: [gnss, adsb, radar], weights: [4, 3, 1]}, noise: {log_uniform: [0.5, 2]}}
steps:
  - &cruise
    straight: {duration: {uniform: [30 s, 150 s]}}
  - repeat:
      times: 3
      steps:
        - shuffle:
            - - choice:
                  - orbit: {direction: &side {choice: [left, right]}, bank: &bank {uniform: [65 %, 115 %]}, turns: {uniform: [1, 3]}}
                  - hold: {direction: *side, bank: *bank, leg: {uniform: [45 s, 90 s]}, laps: {uniform: [1, 2]}}
                  - circuit: {direction: *side, bank: *bank}
                  - figure_eight: {direction: *side, bank: *bank}
                  - teardrop: {direction: *side, bank: *bank, angle: {uniform: [202 deg, 228 deg]}}
                  - s_turns: {direction: *side, bank: *bank, count: {uniform: [3, 6]}}
                  - survey: {direction: *side, bank: *bank, lines: {uniform: [4, 6]}}
              - *cruise
            - [turn: &turn {direction: *side, angle: {uniform: [20 deg, 185 deg]}, bank: *bank}, *cruise]
            - - choice: [turn: *turn, climb: &slope {by: {uniform: [6 %, 15 %]}, rate: {uniform: [60 %, 125 %]}}, descend: *slope]
              - *cruise
