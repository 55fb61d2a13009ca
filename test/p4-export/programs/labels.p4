// SPDX-License-Identifier: GPL-2.0-only
//
// Has an object for each kind of entry that only TNA has. STEP is given on the command line.

#include <core.p4>
#if __TARGET_TOFINO__ == 2
#include <t2na.p4>
#else
#include <tna.p4>
#endif

#include "labels-types.p4"

parser InParser(packet_in packet, out headers_t hdr, out metadata_t meta,
                out ingress_intrinsic_metadata_t intrinsic) {
    state start {
        packet.extract(intrinsic);
        meta.port = port_metadata_unpack<port_t>(packet);
        packet.extract(hdr.label);
        transition accept;
    }
}

control Tally(inout label_h label) {
    Register<bit<32>, bit<8>>(4) totals;
    RegisterParam<bit<32>>(1000) limit;
    RegisterAction<bit<32>, bit<8>, bit<32>>(totals) add = {
        void apply(inout bit<32> cell, out bit<32> result) {
            if (cell < limit.read()) {
                cell = cell + STEP;
            }
            result = cell;
        }
    };

    apply {
        label.total = add.execute(label.slot);
    }
}

control In(inout headers_t hdr, inout metadata_t meta, in ingress_intrinsic_metadata_t intrinsic,
           in ingress_intrinsic_metadata_from_parser_t parsed,
           inout ingress_intrinsic_metadata_for_deparser_t deparse,
           inout ingress_intrinsic_metadata_for_tm_t manager) {
    Tally() tally;

    action send(PortId_t port) {
        manager.ucast_egress_port = port;
    }

    action flood(bit<16> skipped) {
        manager.mcast_grp_a = 1;
        manager.level1_exclusion_id = skipped;
    }

    action watch(MirrorId_t session) {
        deparse.mirror_type = 1;
        meta.session = session;
    }

    @stage(2)
    table kinds {
        key = { hdr.label.kind: ternary; }
        actions = { send; flood; watch; }
    }

    apply {
        hdr.label.site = meta.port.site;
        tally.apply(hdr.label);
        kinds.apply();
    }
}

control InDeparser(packet_out packet, inout headers_t hdr, in metadata_t meta,
                   in ingress_intrinsic_metadata_for_deparser_t deparse) {
    Mirror() mirror;

    apply {
        if (deparse.mirror_type == 1) {
            mirror.emit(meta.session);
        }
        packet.emit(hdr);
    }
}

parser OutParser(packet_in packet, out headers_t hdr, out metadata_t meta,
                 out egress_intrinsic_metadata_t intrinsic) {
    state start {
        packet.extract(intrinsic);
        transition accept;
    }
}

control Out(inout headers_t hdr, inout metadata_t meta, in egress_intrinsic_metadata_t intrinsic,
            in egress_intrinsic_metadata_from_parser_t parsed,
            inout egress_intrinsic_metadata_for_deparser_t deparse,
            inout egress_intrinsic_metadata_for_output_port_t output) {
    apply { }
}

control OutDeparser(packet_out packet, inout headers_t hdr, in metadata_t meta,
                    in egress_intrinsic_metadata_for_deparser_t deparse) {
    apply { }
}

Pipeline(InParser(), In(), InDeparser(), OutParser(), Out(), OutDeparser()) only;
Switch(only) main;
