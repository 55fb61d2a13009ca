// SPDX-License-Identifier: GPL-2.0-only

// What the P4-16 specification puts in core.p4. The front end gives these their meaning.

#ifndef _CORE_P4_
#define _CORE_P4_

match_kind { exact, ternary, lpm }
error {
    NoError, PacketTooShort, NoMatch, StackOutOfBounds, HeaderTooShort, ParserTimeout,
    ParserInvalidArgument
}
action NoAction() {}

extern packet_in {
    bit<32> length();
    T lookahead<T>();
    void advance(in bit<32> sizeInBits);
    void extract<T>(out T hdr);
    void extract<T>(out T variableSizeHeader, in bit<32> variableFieldSizeInBits);
}
extern packet_out { void emit<T>(in T hdr); }
extern void verify(in bool check, in error toSignal);
extern bool static_assert(bool check, @optional string message);

#endif
