// SPDX-License-Identifier: GPL-2.0-only

// Polices SIZE subscribers with N meters each, and counts what each colour does.
#include "common.p4"
header app_h { bit<8> unused; }
HEADERS
#define COLOUR(i) bit<8> colour##i;
struct meta_t { bit<16> subscriber; TIMES(N, COLOUR) }
INGRESS {
    FORWARDING
    action identify(bit<16> subscriber) { m.subscriber = subscriber; }
    table subscribers { key = { h.ip.src : exact; } actions = { identify; } size = SIZE; }
#define METER(i) \
    Meter<bit<16>>(SIZE, MeterType_t.BYTES) meter##i; \
    Counter<bit<32>, bit<16>>(SIZE, CounterType_t.PACKETS) over##i;
    TIMES(N, METER)
    action remark(bit<6> dscp, QueueId_t queue) { h.ip.dscp = dscp; tm.qid = queue; }
#define KEY(i) m.colour##i[1:0] : ternary;
    table policy { key = { TIMES(N, KEY) } actions = { remark; drop; } size = 64; }
    apply {
        forward.apply();
        if (subscribers.apply().hit) {
#define POLICE(i) m.colour##i = meter##i.execute(m.subscriber);
            TIMES(N, POLICE)
#define TALLY(i) if (m.colour##i == 3) { over##i.count(m.subscriber); }
            TIMES(N, TALLY)
            policy.apply();
        }
    }
}
#include "frame.p4"
