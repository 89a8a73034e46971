# Found by simharness falsify
description: false straight in left_turn
seed: 200050
vehicle: b737
start: {airspeed: 99.2493599693083 %, heading: 1.2692401419043682 rad}
weather: {wind_from: 2.7162935923590568 rad, wind_speed: 8.22410176429613 %}
pilot: {skill: 0.5555214958206895}
sensor: {type: adsb, noise: 1.4171543907858752}
steps:
  - straight: {duration: 65.33356599998797 s}
  - turn: {direction: right, bank: 85.5021403380747 %, angle: 1.2215801373937336 rad}
  - straight: {duration: 12.42813100536093 s}
  - turn: {direction: right, bank: 92.9376591543324 %, angle: 0.3490672466622675 rad}
  - straight: {duration: 149.9996546126337 s}
  - turn: {direction: right, bank: 89.99997 %, climb: 76.242044636235 %, angle: 0.5932072195395856 rad}
  - straight: {duration: 28.17396116790434 s}
  - speed: {to: 100.624072165596 %}
  - straight: {duration: 23.46838200699203 s}
  - figure_eight: {bank: 74.3498293709444 %}
expect:
  straight.false_alarms: {max: 0}
  failed_steps: {max: 0}
