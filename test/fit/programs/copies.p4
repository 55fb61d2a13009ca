// SPDX-License-Identifier: GPL-2.0-only

// Each test says something else to the traffic manager.
#include "common.p4"
header app_h { bit<8> what; }
HEADERS
struct meta_t { MirrorId_t session; }
#define DEPARSER_OBJECTS Mirror() mirror; Resubmit() again;
#define DEPARSING \
    if (dp.mirror_type == 1) { mirror.emit(m.session); } \
    if (dp.resubmit_type == 1) { again.emit(); }
INGRESS {
    apply {
        if (h.app.what[0:0] == 1) { tm.ucast_egress_port = 1; }
        if (h.app.what[1:1] == 1) { tm.mcast_grp_a = 2; }
        if (h.app.what[2:2] == 1) { dp.mirror_type = 1; m.session = 3; }
        if (h.app.what[3:3] == 1) { dp.resubmit_type = 1; }
        if (h.app.what[4:4] == 1) { dp.drop_ctl = 1; }
        if (h.app.what[5:5] == 1) { tm.qid = 4; }
    }
}
#include "frame.p4"
