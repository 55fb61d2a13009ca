// SPDX-License-Identifier: GPL-2.0-only
//
// Drops every packet, unless a header or a macro names a port for them.

#include <v1model.p4>
#if __has_include(<port.p4>)
#include <port.p4>
#endif
#ifndef PORT
#define PORT 511
#endif
struct none {}
parser P(packet_in p, out none h, inout none m, inout standard_metadata_t s) {
    state start { transition accept; }
}
control C(inout none h, inout none m) { apply {} }
control I(inout none h, inout none m, inout standard_metadata_t s) { apply { s.egress_spec = PORT; } }
control E(inout none h, inout none m, inout standard_metadata_t s) { apply {} }
control D(packet_out p, in none h) { apply {} }
V1Switch(P(), C(), I(), E(), C(), D()) main;
