// SPDX-License-Identifier: GPL-2.0-only

// The parsers and deparsers around a program's INGRESS and, if it defines HAS_EGRESS, its EGRESS.

#ifndef PARSED
#define PARSED
#endif
#ifndef DEPARSER_OBJECTS
#define DEPARSER_OBJECTS
#endif
#ifndef DEPARSING
#define DEPARSING
#endif

parser Packet(packet_in p, out headers_t h) {
    state start { p.extract(h.eth); transition select(h.eth.kind) { 0x800 : ip; default : accept; } }
    state ip { p.extract(h.ip); transition select(h.ip.protocol) { 6 : l4; 17 : l4; default : accept; } }
    state l4 { p.extract(h.l4); transition select(h.l4.dst) { 9000 : app; default : accept; } }
    state app { p.extract(h.app); transition accept; }
}
parser IngressParser(packet_in p, out headers_t h, out meta_t m, out ingress_intrinsic_metadata_t ig) {
    Packet() packet;
    state start { p.extract(ig); p.advance(PORT_METADATA_SIZE); packet.apply(p, h); PARSED transition accept; }
}
control IngressDeparser(packet_out p, inout headers_t h, in meta_t m,
                        in ingress_intrinsic_metadata_for_deparser_t dp) {
    DEPARSER_OBJECTS
    apply { DEPARSING p.emit(h); }
}
parser EgressParser(packet_in p, out headers_t h, out meta_t m, out egress_intrinsic_metadata_t eg) {
#ifdef HAS_EGRESS
    Packet() packet;
    state start { p.extract(eg); packet.apply(p, h); transition accept; }
#else
    state start { p.extract(eg); transition accept; }
#endif
}
#ifndef HAS_EGRESS
EGRESS { apply { } }
#endif
control EgressDeparser(packet_out p, inout headers_t h, in meta_t m,
                       in egress_intrinsic_metadata_for_deparser_t dp) {
    apply { p.emit(h); }
}
Pipeline(IngressParser(), Ingress(), IngressDeparser(), EgressParser(), Egress(), EgressDeparser()) pipe;
Switch(pipe) main;
