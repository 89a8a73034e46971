"""Small logs in each format that is not a table, all of one climbing flight to the north-east."""

import io
import json
import struct
import zipfile
from datetime import UTC, datetime

import numpy as np
from pymavlink.dialects.v10 import ardupilotmega as mavlink_1
from pymavlink.dialects.v20 import ardupilotmega as mavlink_2

START_S = datetime(2024, 5, 23, 14, 0, tzinfo=UTC).timestamp()
BOOT_S = 100  # the autopilot's clock at the start
TIME_S = np.arange(20.0)
LATITUDE, LONGITUDE = 47 + TIME_S * 3e-4, -8 + TIME_S * 2e-4
FEET = 1000 + 25 * TIME_S
ALTITUDE_M = FEET * 0.3048
POINTS = list(zip(TIME_S.tolist(), LATITUDE.tolist(), LONGITUDE.tolist(), ALTITUDE_M.tolist(), strict=True))


def iso(time_s):
    return datetime.fromtimestamp(START_S + time_s, UTC).isoformat().replace("+00:00", "Z")


def kml(body):
    spaces = 'xmlns="http://www.opengis.net/kml/2.2" xmlns:gx="http://www.google.com/kml/ext/2.2"'
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<kml {spaces}><Document>{body}</Document></kml>'.encode()


def kml_track(points=POINTS, name="", mode="<altitudeMode>absolute</altitudeMode>", interleaved=False):
    times = [f"<when >{iso(time)}</when>" for time, *_ in points]
    places = [f"<gx:coord >{lon} {lat} {alt}</gx:coord>" for _, lat, lon, alt in points]
    tags = [tag for pair in zip(times, places, strict=True) for tag in pair] if interleaved else times + places
    return f"<Placemark><name>{name}</name><gx:Track>{mode}{''.join(tags)}</gx:Track></Placemark>"


def kml_points(points=POINTS):
    placemarks = (
        f"<Placemark><description><![CDATA[<div><span><b>Altitude:</b></span> <span>{alt / 0.3048:,.0f} ft</span>"
        "<span><b>Speed:</b></span> <span>90 kt</span><span><b>Heading:</b></span> <span>24&deg;</span></div>]]>"
        f"</description><TimeStamp><when>{iso(time)}</when></TimeStamp>"
        f"<Point><coordinates>{lon},{lat},{alt}</coordinates></Point></Placemark>"
        for time, lat, lon, alt in points
    )
    trail = "<Placemark><LineString><coordinates>-8,47,0 -7,48,0</coordinates></LineString></Placemark>"
    return f"<Folder>{''.join(placemarks)}</Folder><Folder>{trail}</Folder>"


def kmz(document, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr(zipfile.ZipInfo("files/other.kml"), kml(""))
        archive.writestr(zipfile.ZipInfo("doc.kml"), document, method)
    return packed.getvalue()


def gpx(body):
    return f'<?xml version="1.0"?>\n<gpx xmlns="http://www.topografix.com/GPX/1/1" version="1.1">{body}</gpx>'.encode()


def gpx_track(*segments, name=""):
    point = '<trkpt lat="{1}" lon="{2}"><ele>{3}</ele><time>{0}</time></trkpt>\n'
    texts = ("".join(point.format(iso(time), *place) for time, *place in points) for points in segments or [POINTS])
    return f"<trk><name>{name}</name>{''.join(f'<trkseg>{text}</trkseg>' for text in texts)}</trk>"


def igc_fix(time_s, latitude=47.0, longitude=-8.0, pressure=500, gnss=550, valid="A", more=""):
    def angle(degrees, width, signs):
        return f"{int(abs(degrees)):0{width}}{round(abs(degrees) % 1 * 60_000):05}{signs[degrees < 0]}"

    clock = datetime.fromtimestamp(START_S + time_s, UTC).strftime("%H%M%S")
    return f"B{clock}{angle(latitude, 2, 'NS')}{angle(longitude, 3, 'EW')}{valid}{round(pressure):05}{gnss:05}{more}"


def igc(lines=None, date="HFDTE230524"):
    lines = [igc_fix(*point) for point in POINTS] if lines is None else lines
    return "\r\n".join(["AXXX001", date, "HFPLTPILOTINCHARGE:Zoë Private", *lines, ""]).encode("latin-1")


def readsb(rows=None, points=POINTS):
    usual = [[t, lat, lon, alt / 0.3048, 90, 24, 0, 1500, None] for t, lat, lon, alt in points]
    return json.dumps({"icao": "abc123", "timestamp": START_S, "trace": usual if rows is None else rows}).encode()


def playback(points=POINTS):
    track = [
        {"latitude": lat, "longitude": lon, "altitude": {"feet": alt / 0.3048}, "timestamp": START_S + time}
        for time, lat, lon, alt in points
    ]
    flight = {"identification": {"callsign": "ABC12"}, "track": track}
    return json.dumps({"result": {"response": {"data": {"flight": flight}}}}).encode()


def traffic_records(points=POINTS, **more):
    return [
        {"timestamp": int(1000 * (START_S + time)), "icao24": "abc123", "latitude": lat, "longitude": lon}
        | {"altitude": alt / 0.3048, **more}
        for time, lat, lon, alt in points
    ]


def ulog_message(kind, body):
    return struct.pack("<Hc", len(body), kind) + body


def ulog(topics, mav_type=1, hardware="PX4_FMU_V5", time_s=TIME_S):
    """`topics` has the fields of each, as {"float x": values}."""
    types = {"double": "<f8", "float": "<f4", "int32_t": "<i4", "uint8_t": "u1", "bool": "u1", "uint64_t": "<u8"}
    key = f"char[{len(hardware)}] ver_hw".encode()
    head = [b"ULog\x01\x12\x35\x01" + bytes(8), ulog_message(b"B", bytes(40))]
    head.append(ulog_message(b"I", bytes([len(key)]) + key + hardware.encode()))
    head.append(ulog_message(b"P", b"\x10int32_t MAV_TYPE" + struct.pack("<i", mav_type)))
    added, columns = [], []
    for number, (name, fields) in enumerate(topics.items()):
        fields = {"uint64_t timestamp": (BOOT_S + time_s) * 1e6} | fields
        head.append(ulog_message(b"F", f"{name}:{';'.join(fields)};".encode()))
        added.append(ulog_message(b"A", struct.pack("<BH", 0, number) + name.encode()))
        body = np.column_stack(
            [
                np.broadcast_to(values, (len(time_s), *np.shape(values)[1:]))
                .astype(types[field.split()[0].partition("[")[0]], order="C")
                .view(np.uint8)
                .reshape(len(time_s), -1)
                for field, values in fields.items()
            ]
        )
        start = np.frombuffer(struct.pack("<HcH", body.shape[1] + 2, b"D", number), np.uint8)
        columns += [np.tile(start, (len(time_s), 1)), body]
    return b"".join(head + added) + np.column_stack(columns).tobytes()


def px4_gps(new=True):
    common = {"uint64_t time_utc_usec": (START_S + TIME_S) * 1e6, "uint8_t fix_type": 3}
    if new:
        place = {
            "double latitude_deg": LATITUDE,
            "double longitude_deg": LONGITUDE,
            "double altitude_msl_m": ALTITUDE_M,
        }
    else:
        place = {"int32_t lat": LATITUDE * 1e7, "int32_t lon": LONGITUDE * 1e7, "int32_t alt": ALTITUDE_M * 1e3}
    return {"vehicle_gps_position": common | place}


def packet(name, system=1, component=1, version=2, signed=False, **fields):
    """A record of a tlog, packed by pymavlink. Its stamp is of no use, as in some real logs."""
    dialect = mavlink_2 if version == 2 else mavlink_1
    kind = getattr(dialect, f"MAVLink_{name}_message")
    link = dialect.MAVLink(None, system, component)
    if signed:
        link.signing.secret_key, link.signing.sign_outgoing = bytes(32), True
    return struct.pack(">Q", 1_400_000_000_000_000) + kind(**dict.fromkeys(kind.fieldnames, 0) | fields).pack(link)


def tlog(points=POINTS, mav_type=1, vz=-762, beside=b"", **link):
    records = []
    for time, lat, lon, alt in points:
        boot = {"time_boot_ms": round(1000 * (BOOT_S + time)), **link}
        place = {"lat": round(lat * 1e7), "lon": round(lon * 1e7), "alt": round(alt * 1e3)}
        records += [
            packet("heartbeat", type=mav_type, autopilot=3, system_status=3 if time < 5 else 4, **link),
            packet("attitude", roll=0.5, pitch=0.1, yaw=-1.0, **boot),
            packet("global_position_int", vx=3000, vy=4000, vz=vz, **place, **boot),
            packet("system_time", time_unix_usec=round(1e6 * (START_S + time)), **boot),
            beside,
        ]
    return b"".join(records)


def dataflash(messages, firmware="ArduPlane V4.5.1"):
    """`messages` has each name's type codes, fields and rows."""
    codes = str.maketrans({"L": "i", "c": "h", "C": "H", "e": "i", "Z": "64s"})
    messages = {"MSG": ("QZ", "TimeUS,Message", [(0, firmware.encode())])} | messages
    definition = struct.Struct("<3sBB4s16s64s")
    parts = [definition.pack(b"\xa3\x95\x80", 128, 89, b"FMT", b"BBnNZ", b"Type,Length,Name,Format,Columns")]
    body = []
    for number, (name, (types, fields, rows)) in enumerate(messages.items()):
        form = struct.Struct("<2sB" + types.translate(codes))
        parts.append(
            definition.pack(b"\xa3\x95\x80", number, form.size, name.encode(), types.encode(), fields.encode())
        )
        body += [(row[0], form.pack(b"\xa3\x95", number, *row)) for row in rows]
    return b"".join(parts + [packed for _, packed in sorted(body, key=lambda each: each[0])])


def ardupilot_messages(points=POINTS):
    week, of_week_s = divmod(int(START_S) + 18 - 315_964_800, 604_800)
    gps, fused, attitude = [], [], []
    for time, lat, lon, alt in points:
        boot_us, place = round(1e6 * (BOOT_S + time)), (round(lat * 1e7), round(lon * 1e7))
        of_week_ms = round(1000 * (of_week_s + time))
        gps.append((boot_us, 0, 3, of_week_ms, week, place[0] + 900, place[1], 0, 9.0, 0))
        gps.append((boot_us, 1, 3, of_week_ms, week, *place, round(alt * 100), 50.0, 1))
        fused.append((boot_us, *place, alt))
        attitude.append((boot_us, 2000, -500, 35000))
    return {
        "GPS": ("QBBIHLLefB", "TimeUS,I,Status,GMS,GWk,Lat,Lng,Alt,Spd,U", gps),
        "POS": ("QLLf", "TimeUS,Lat,Lng,Alt", fused),
        "ATT": ("QccC", "TimeUS,Roll,Pitch,Yaw", attitude),
    }


SAMPLES = {
    "kml": kml(kml_track()),
    "kml points": kml(kml_points()),
    "kmz": kmz(kml(kml_track(interleaved=True))),
    "gpx": gpx(gpx_track()),
    "igc": igc(),
    "readsb": readsb(),
    "playback": playback(),
    "traffic": json.dumps(traffic_records()).encode(),
    "ulog": ulog(px4_gps()),
    "tlog": tlog(),
    "dataflash": dataflash(ardupilot_messages()),
}
