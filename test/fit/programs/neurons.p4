// SPDX-License-Identifier: GPL-2.0-only

// N binary neurons on 32 inputs: exclusive or with the weights, a count of ones by tables, a sign.
#include "common.p4"
#define OUTPUT(i) bit<8> y##i;
header app_h { bit<32> x; TIMES(N, OUTPUT) }
HEADERS
struct meta_t { }
control Neuron(in bit<32> x, out bit<8> y) {
    bit<32> agree; bit<8> low; bit<8> high; bit<8> sum;
    action weigh(bit<32> weights) { agree = x ^ weights; }
    table weights { actions = { weigh; } default_action = weigh(0); size = 1; }
    action add() { sum = low + high; }
    action count_low(bit<8> ones) { low = ones; }
    action count_high(bit<8> ones) { high = ones; }
    table lows { key = { agree[15:0] : exact; } actions = { count_low; } default_action = count_low(0); size = 65536; }
    table highs { key = { agree[31:16] : exact; } actions = { count_high; } default_action = count_high(0); size = 65536; }
    apply {
        weights.apply(); lows.apply(); highs.apply();
        add();
        if (sum >= 16) { y = 1; } else { y = 0; }
    }
}
INGRESS {
    FORWARDING
#define NEURON(i) Neuron() neuron##i;
    TIMES(N, NEURON)
    apply {
#define FIRE(i) neuron##i.apply(h.app.x, h.app.y##i);
        TIMES(N, FIRE)
        forward.apply();
    }
}
#include "frame.p4"
