// SPDX-License-Identifier: GPL-2.0-only

// Heavy hitters: a flow tries N tables of keys and counts in turn, until one holds it or has room.
#include "common.p4"
header app_h { bit<32> count; }
HEADERS
struct meta_t { bit<32> count; }
struct slot_t { bit<32> name; bit<32> count; }
control Level(in bit<32> name, inout bit<32> count)(bit<16> taps) {
    CRCPolynomial<bit<16>>(taps, true, false, false, 0, 0) polynomial;
    Hash<bit<14>>(HashAlgorithm_t.CUSTOM, polynomial) hash;
    Register<slot_t, bit<14>>(1 << 14) slots;
    RegisterAction<slot_t, bit<14>, bit<32>>(slots) visit = {
        void apply(inout slot_t slot, out bit<32> result) {
            result = 0;
            if (slot.name == name || slot.count == 0) {
                slot.name = name; slot.count = slot.count + 1; result = slot.count;
            }
        }
    };
    apply { if (count == 0) { count = visit.execute(hash.get({ name })); } }
}
INGRESS {
    FORWARDING
#define LEVEL(i) Level(0x8005 + 16 * i) level##i;
    TIMES(N, LEVEL)
    apply {
        forward.apply();
        if (h.ip.isValid()) {
#define TRY(i) level##i.apply(h.ip.src, m.count);
            TIMES(N, TRY)
            if (m.count[31:12] != 0) { drop(); }
        }
    }
}
#define PARSED m.count = 0;
#include "frame.p4"
