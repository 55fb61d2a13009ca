// SPDX-License-Identifier: GPL-2.0-only

header label_h {
    bit<8> kind;
    bit<8> slot;
    bit<16> site;
    bit<32> total;
}

struct headers_t {
    label_h label;
}

struct port_t {
    bit<16> site;
}

struct metadata_t {
    port_t port;
    MirrorId_t session;
}
