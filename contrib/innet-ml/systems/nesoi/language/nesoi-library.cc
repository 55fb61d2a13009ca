// SPDX-License-Identifier: GPL-2.0-only
#include "nesoi-passes.h"

namespace ns3::innet::nesoi
{

std::string_view
LibrarySource()
{
    return R"(
class Dense {
    func Dense(int)
    func Dense(int, ActivationFunction)
    func Dense(int, ActivationFunction, AggregationFunction)
}
class NeuralNetwork {
    func NeuralNetwork(ActivationFunction)
    func input(int)
    func input(Field)
    func add(Dense)
    func normalize(NormalizationFunction)
    func parse(Parser)
}

activation linear(x) { return x; }
activation relu(x) { return max(x, 0); }
activation relu6(x) { return min(max(x, 0), 6); }
activation leaky_relu(x) { return x < 0 ? 0.01 * x : x; }
activation elu(x) { return x < 0 ? exp(x) - 1 : x; }
activation sigmoid(x) { return 1 / (1 + exp(-x)); }
activation tanh(x) { return 2 / (1 + exp(-2 * x)) - 1; }
activation softplus(x) { return max(x, 0) + log(1 + exp(-abs(x))); }

aggregation sum(total, x) { return total + x; }
aggregation mean(total, x, count) { return total + x / count; }
aggregation maximum(total, x) { return max(total, x); }
aggregation minimum(total, x) { return min(total, x); }

const bit<16> TYPE_IPV4 = 0x0800;
const bit<16> TYPE_IPV6 = 0x86dd;
const bit<8> TYPE_TCP = 6;
const bit<8> TYPE_UDP = 17;

header ethernet_t { bit<48> dstAddr; bit<48> srcAddr; bit<16> etherType; }
header ipv4_t {
    bit<4> version; bit<4> ihl; bit<8> diffserv; bit<16> totalLen; bit<16> identification;
    bit<3> flags; bit<13> fragOffset; bit<8> ttl; bit<8> protocol; bit<16> hdrChecksum;
    bit<32> srcAddr; bit<32> dstAddr;
}
header ipv6_t {
    bit<4> version; bit<8> trafficClass; bit<20> flowLabel; bit<16> payloadLen;
    bit<8> protocol; bit<8> hopLimit; bit<128> srcAddr; bit<128> dstAddr;
}
header tcp_t {
    bit<16> srcPort; bit<16> dstPort; bit<32> seqNo; bit<32> ackNo; bit<4> dataOffset;
    bit<4> reserved; bit<8> flags; bit<16> window; bit<16> checksum; bit<16> urgentPtr;
}
header udp_t { bit<16> srcPort; bit<16> dstPort; bit<16> length; bit<16> checksum; }
struct headers { ethernet_t ethernet; ipv4_t ipv4; ipv6_t ipv6; tcp_t tcp; udp_t udp; }
struct metadata { }

parser(ethernet, headers out hdr) {
    start { extract(hdr.ethernet); transition accept; }
}
parser(ipv4, headers out hdr) : ethernet(hdr.ethernet.etherType) {
    start { transition(super) { TYPE_IPV4: read; default: accept; } }
    read { extract(hdr.ipv4); transition accept; }
}
parser(ipv6, headers out hdr) : ethernet(hdr.ethernet.etherType) {
    start { transition(super) { TYPE_IPV6: read; default: accept; } }
    read { extract(hdr.ipv6); transition accept; }
}
parser(tcp, headers out hdr) : ipv4(hdr.ipv4.protocol), ipv6(hdr.ipv6.protocol) {
    start { transition(super) { TYPE_TCP: read; default: accept; } }
    read { extract(hdr.tcp); transition accept; }
}
parser(udp, headers out hdr) : ipv4(hdr.ipv4.protocol), ipv6(hdr.ipv6.protocol) {
    start { transition(super) { TYPE_UDP: read; default: accept; } }
    read { extract(hdr.udp); transition accept; }
}
)";
}

} // namespace ns3::innet::nesoi
