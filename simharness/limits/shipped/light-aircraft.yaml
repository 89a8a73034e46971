# A cautious envelope for a four-seat trainer. Copy it, and put in the figures of your own flight manual.

always:
  bank: {max: 60 deg}
  load_factor: {min: -1.5 g, max: 3.8 g}
  airspeed: {max: 160 kt}

climb:
  climb_rate: {max: 1500 ft/min}

descent:
  descent_rate: {max: 1500 ft/min}

circuit:  # low and slow
  bank: {max: 30 deg}
