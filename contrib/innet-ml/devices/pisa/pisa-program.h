// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_PROGRAM_H
#define INNET_PISA_PROGRAM_H

/**
 * @file
 * A switch program as plain data. The same Program is checked against a target, executed bit for
 * bit, and printed as P4 or NPL. Make one with ProgramBuilder (pisa-builder.h) or import one.
 *
 * A packet goes through parser, checksum verification, ingress, replication and queueing, egress,
 * checksum update and deparser, with the semantics of P4's v1model: statements run in order,
 * metadata starts at zero and is kept from ingress to egress, and a packet that ingress says
 * nothing about leaves by port 0. Objects refer to each other by their index in Program's vectors.
 *
 * A program for TNA or T2NA has a parser and a deparser for each of ingress and egress, and only
 * bytes pass between the two. pisa-architecture.h says what else differs.
 */

#include "pisa-entries.h"
#include "pisa-value.h"

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace ns3::innet::pisa
{

using Id = uint32_t;                ///< An index into one of Program's vectors.
constexpr Id NONE = 0xffffffff;     ///< No object.
constexpr Id ACCEPT = 0xfffffffe;   ///< The parser's final state.
constexpr Id REJECT = 0xfffffffd;   ///< TNA: ends parsing as ACCEPT does, with no error.
constexpr uint32_t DROP_PORT = 511; ///< The egress_spec that drops a packet; ports are 0 to 510.

/// What surrounds a program's parsers and controls.
enum class Architecture : uint8_t
{
    V1MODEL, ///< BMv2's simple_switch
    TNA,     ///< Tofino
    T2NA     ///< Tofino 2
};

/// A P4 annotation or pragma. It guides the allocator, and changes no packet.
struct Annotation
{
    std::string name;                ///< with no @: "stage"
    std::vector<std::string> args{}; ///< as written, with no quotes
};

using Annotations = std::vector<Annotation>; ///< In the order written.

/// Where something was written, in P4 or in C++.
struct SourceLocation
{
    std::string file;  ///< empty if unknown
    uint32_t line = 0; ///< from 1
};

/**
 * The type of a field, register cell or expression. With several lanes it is that many values of up
 * to 32 bits treated alike: one vector to the engine, separate fields and registers on a chip.
 */
struct Type
{
    /// A bare number stands for an unsigned scalar of that width.
    Type(uint32_t bits = 0, bool sign = false, uint32_t count = 1) // NOLINT(google-explicit-*)
        : width(bits),
          isSigned(sign),
          lanes(count)
    {
    }

    uint32_t width; ///< bits of one lane; conditions have 1
    bool isSigned;  ///< two's complement
    uint32_t lanes; ///< 1 for a scalar
};

/// Hash and checksum functions, over their inputs laid end to end and padded to whole bytes.
enum class HashAlgorithm : uint8_t
{
    IDENTITY,  ///< the first eight bytes
    CRC16,     ///< CRC-16/ARC
    CRC32,     ///< CRC-32 of IEEE 802.3
    CSUM16,    ///< the Internet checksum
    XOR16,     ///< exclusive or of 16-bit words
    CRC_CCITT, ///< CRC-16/CCITT-FALSE
    UNIT       ///< TNA: the HashUnit that the expression's `index`, or a selector's `hash`, names
};

/**
 * What an expression computes. Results wrap to the expression's width. Unless said otherwise the
 * arguments have the width and sign of the result; a scalar argument of a lane-wide one is
 * repeated.
 */
enum class Op : uint8_t
{
    CONSTANT,       ///< `value`; always a scalar
    FIELD,          ///< field `id`, lanes `index` to `index + type.lanes - 1`
    PARAMETER,      ///< parameter `id` of the enclosing action
    CELL,           ///< in a register action: the cell (`id` 0), or its low (0) or high (1) half
    OUTPUT,         ///< in a register action: its output `id`; only TNA programs read it back
    IS_VALID,       ///< whether header `id` is valid
    REGISTER_PARAM, ///< in a register action: Program::registerParams[`id`]
    ENTRY, ///< 32 bits: the handle of the entry that table `id` hit last; after a miss, its size
    LAST_FIELD, ///< in the parser: field number `index` of the last header extracted to stack `id`
    NEXT_INDEX, ///< in the parser: how many headers stack `id` holds; 32 bits
    LOOKAHEAD,  ///< in the parser: the bits that start `index` bits past the cursor
    ADD,
    SUBTRACT,
    MULTIPLY,
    DIVIDE, ///< unsigned, up to 64 bits; 0 for a zero divisor
    MODULO, ///< unsigned, up to 64 bits; 0 for a zero divisor
    SATURATING_ADD,
    SATURATING_SUBTRACT,
    MINIMUM,
    MAXIMUM,
    BIT_AND,
    BIT_OR,
    BIT_XOR,
    BIT_NOT,
    SHIFT_LEFT,  ///< args[1] is unsigned, of any width up to 64
    SHIFT_RIGHT, ///< likewise; arithmetic if signed
    EQUAL,       ///< this and the next five give 1 bit from two arguments of one type
    NOT_EQUAL,
    LESS,
    LESS_EQUAL,
    GREATER,
    GREATER_EQUAL,
    LOGICAL_AND, ///< this and the next two take and give 1 bit
    LOGICAL_OR,
    LOGICAL_NOT,
    SELECT, ///< args[0] (1 bit) ? args[1] : args[2]
    CAST,   ///< args[0] cut, or extended by its own sign, to the result's type
    SLICE,  ///< the bits of args[0] from bit `index` up; unsigned
    CONCAT, ///< args[0] above args[1]; unsigned
    HASH,   ///< HashAlgorithm `id` over the scalars `args`, in at most 64 bits unless UNIT
    RANDOM, ///< uniform from args[0] to args[1] inclusive; a scalar of at most 32 bits
    MATH    ///< in a register action: MathUnit `id` on the scalar args[0], of at most 64 bits
};

/// An expression tree.
struct Expr
{
    Op op = Op::CONSTANT;   ///< the operation, which gives the other members their meaning
    Type type;              ///< of the result
    Id id = 0;              ///< the object referred to
    uint32_t index = 0;     ///< a lane, bit or field position
    Value value;            ///< a constant's bits
    std::vector<Expr> args; ///< the operands
};

/**
 * What a statement does. A target is a FIELD, a SLICE of a scalar FIELD or, in a register action, a
 * CELL or OUTPUT. With an index past the end of a register, counter or meter, a statement does
 * nothing, and its targets keep their values.
 *
 * In TNA, there is no DROP, RECIRCULATE or TRUNCATE. CLONE, RESUBMIT and digests stand in a
 * deparser, and take effect only if their mirror_type, resubmit_type or digest_type was assigned.
 * What they keep is any scalars, laid end to end before the packet. COUNT may have an args[1], and
 * METER an args[2], of bytes to leave out; METER's args[1] is the colour so far, in TNA's encoding.
 * A direct register, counter or meter runs only by such a statement, whose args[0] is its table's
 * ENTRY.
 */
enum class StatementKind : uint8_t
{
    ASSIGN,         ///< targets[0] = args[0], of the same width and sign
    IF,             ///< on the 1-bit args[0], `body` or `otherwise`; lane-wide in register actions
    APPLY,          ///< apply table `id`; then `body` on a hit or `otherwise` on a miss
    SWITCH,         ///< apply table `id`; then the case of the action that ran, or `otherwise`
    CALL,           ///< run action `id` with `args`
    EXIT,           ///< leave ingress or egress at once
    DROP,           ///< egress_spec = DROP_PORT and mcast_grp = 0; later statements still run
    SET_VALID,      ///< header `id` becomes valid, and zero if it was not valid
    SET_INVALID,    ///< header `id` becomes invalid
    COPY_HEADER,    ///< header `id` takes the fields and validity of header `index`
    PUSH_FRONT,     ///< shift stack `id` up by `index` elements, invalid ones coming in
    POP_FRONT,      ///< shift stack `id` down by `index` elements
    EXECUTE,        ///< register action `id` on cell args[0]; its first outputs go to `targets`
    REGISTER_READ,  ///< targets[0] = cell args[0] of the unpaired register `id`
    REGISTER_WRITE, ///< cell args[0] of the unpaired register `id` = args[1]
    COUNT,          ///< count the packet in cell args[0] of counter `id`
    METER,        ///< targets[0] = colour (0 green, 1 yellow, 2 red) by cell args[0] of meter `id`
    CLONE,        ///< mirror to session args[0], keeping the metadata fields args[1...]
    RESUBMIT,     ///< after ingress, start again with the original bytes, keeping fields `args`
    RECIRCULATE,  ///< after egress, start again with the deparsed bytes, keeping fields `args`
    TRUNCATE,     ///< send at most args[0] bytes
    EXTERN,       ///< call extern `id` of the hosting device with `args`, results to `targets`
    EXTRACT,      ///< parser: header `id`; args[0] is the length in bits of its varbit, if any
    EXTRACT_NEXT, ///< parser: likewise the next element (member `index`, if a union) of stack `id`
    ADVANCE,      ///< parser: skip args[0] bits, a whole number of bytes
    VERIFY        ///< parser: unless args[0], stop with parser_error = args[1]
};

struct Statement;
using Block = std::vector<Statement>; ///< Statements, run in order.

/// One branch of a SWITCH.
struct Case
{
    std::vector<Id> actions; ///< the actions that lead here
    Block body;              ///< what follows them
};

/// One statement of a parser state, control, action or register action.
struct Statement
{
    StatementKind kind = StatementKind::EXIT; ///< gives the other members their meaning
    Id id = 0;                                ///< the object acted on
    uint32_t index = 0;                       ///< a second object, or a count
    std::vector<Expr> targets;                ///< what is written
    std::vector<Expr> args;                   ///< what is read
    Block body;                               ///< the branch for true, or for a hit
    Block otherwise;                          ///< the other branch
    std::vector<Case> cases;                  ///< the branches of a SWITCH
    SourceLocation source;                    ///< for messages
};

/// A name with a type: a parameter, or a field being declared.
struct Parameter
{
    std::string name; ///< unique in its list
    Type type;        ///< its type
};

/// A field of a header or of metadata. Lanes follow each other on the wire.
struct Field
{
    std::string name;          ///< unique in its header
    Type type;                 ///< for a varbit, the largest width
    Id header = NONE;          ///< its header
    bool isVarbit = false;     ///< whole bytes, as many as extracted; one a header at most
    Annotations annotations{}; ///< its own and its header's: flexible, padding
};

/// A header instance, or a group of metadata fields.
struct Header
{
    std::string name;        ///< "ipv4"; "mpls[2]" in a stack; "l4.tcp" in a union
    std::string typeName;    ///< shared by instances with the same fields
    std::vector<Id> fields;  ///< in wire order; whole bytes in all unless metadata
    bool isMetadata = false; ///< always valid, never on the wire
};

/// Headers of which at most one is valid.
struct HeaderUnion
{
    std::string name;        ///< unique
    std::vector<Id> members; ///< headers
};

/// An array of headers, or of unions, of one type.
struct HeaderStack
{
    std::string name;         ///< unique
    std::vector<Id> elements; ///< headers or unions
    bool ofUnions = false;    ///< which of the two
};

/// One way out of a parser state.
struct Transition
{
    std::vector<Value> values; ///< one a key; none for the default and for a value set
    std::vector<Value> masks;  ///< one a value: the bits that are compared
    Id next = ACCEPT;          ///< a state, ACCEPT or REJECT
    Id valueSet = NONE;        ///< if set, taken when the keys laid end to end are in that set
};

/// A parser state. After an error the packet goes on to ingress with parser_error set.
struct ParserState
{
    std::string name;                    ///< unique
    Block body;                          ///< runs first
    std::vector<Expr> keys;              ///< what the transitions compare
    std::vector<Transition> transitions; ///< the first match is taken; none is the error NoMatch
    SourceLocation source;               ///< for messages
};

/// Statements that a table entry, or a CALL, runs with arguments.
struct Action
{
    std::string name;                  ///< unique among the actions of any one table
    std::vector<Parameter> parameters; ///< scalars
    Block body;                        ///< applies no table and calls no action
    SourceLocation source;             ///< for messages
    Annotations annotations{};         ///< for the allocator
};

/// How a key is compared.
enum class MatchKind : uint8_t
{
    EXACT,
    LPM,
    TERNARY,
    RANGE,
    OPTIONAL ///< ternary, with a mask of all ones or all zeros
};

/// One part of a table's key.
struct Key
{
    std::string name;                  ///< as entries files name it
    Expr value;                        ///< a scalar
    MatchKind kind = MatchKind::EXACT; ///< how it is compared
};

/// A match-action table. All pipes hold the same entries.
struct Table
{
    std::string name;                     ///< unique
    std::vector<Key> keys;                ///< with none, every packet misses
    std::vector<Id> actions;              ///< what an entry may run
    uint32_t size = 1024;                 ///< the most entries
    Id defaultAction = NONE;              ///< one of `actions`, run on a miss; NONE does nothing
    std::vector<Value> defaultArgs;       ///< its arguments
    std::vector<TableEntry> constEntries; ///< entries that are part of the program
    Id profile = NONE;                    ///< if set, entries name its members or groups
    SourceLocation source;                ///< for messages
    bool defaultIsConst = false;    ///< whether the control plane must leave the default alone
    bool entriesAreInitial = false; ///< whether it may change `constEntries`, and add to them
    bool idleTimeout = false;       ///< whether the time of each entry's last hit is kept
    std::vector<Id> defaultOnly{};  ///< of `actions`: those that no entry may run
    std::vector<Id> tableOnly{};    ///< of `actions`: those that cannot be the default
    Annotations annotations{};      ///< for the allocator
};

/// Actions with arguments that entries share; with `inputs`, a selector, which hashes over groups.
struct ActionProfile
{
    std::string name;                               ///< unique
    uint32_t size = 1024;                           ///< the most members
    std::vector<Expr> inputs;                       ///< a group gives member number hash % its size
    HashAlgorithm algorithm = HashAlgorithm::CRC16; ///< the hash
    Id hash = NONE;                                 ///< with HashAlgorithm::UNIT, which one
    std::string selectorName{};                     ///< TNA: the selector's, if it has its own
    Annotations annotations{};                      ///< for the allocator
};

/// The functions of a HashUnit.
enum class HashKind : uint8_t
{
    CRC,      ///< of `width` bits, over the input with zeros put before it to fill a byte
    IDENTITY, ///< the input's low bits
    XOR,      ///< of the input's words of `width` bits, with zeros put after it to fill one
    RANDOM    ///< a matrix of bits that the chip's compiler draws; here one drawn by `polynomial`
};

/// A TNA Hash, over its inputs laid end to end, whether or not their headers are valid.
struct HashUnit
{
    std::string name;              ///< of the instance
    HashKind kind = HashKind::CRC; ///< the function
    uint32_t width = 32;           ///< of a CRC or XOR: 1 to 64
    Value polynomial{};            ///< without its top term
    Value init{};                  ///< the first remainder
    Value finalXor{};              ///< flips bits of the last remainder, before it is reversed
    bool reversed = false;         ///< each byte goes in, and the result comes out, low bit first
    bool msb = false;              ///< a narrower result is the high bits of the CRC, not the low
    bool extended = false;         ///< a wider result repeats the CRC, and is not filled with zeros
};

/// A TNA MathUnit: a table over the leading four bits of a number, shifted by its exponent.
struct MathUnit
{
    std::string name;              ///< of the instance
    bool invert = false;           ///< the exponent is negated
    int32_t shift = 0;             ///< and halved (-1), kept (0) or doubled (1)
    int32_t scale = 0;             ///< -32 to 31, added to it
    std::vector<uint32_t> table{}; ///< 16 values below 256, by those four bits
};

/// A constant of register actions that the control plane may change.
struct RegisterParam
{
    std::string name; ///< unique
    Type type;        ///< a scalar of at most 64 bits
    Value initial{};  ///< until it is set
};

/// An array of cells, private to each pipe. Each lane takes a stateful ALU.
struct Register
{
    std::string name;      ///< unique
    Type type;             ///< of a cell, or of each half
    uint32_t size = 1;     ///< cells
    bool paired = false;   ///< a cell has a low and a high half
    SourceLocation source; ///< for messages
    Value initial{};       ///< of each cell, or of its low half, in each lane
    Value initialHigh{};   ///< of each high half
    Id table = NONE;       ///< TNA: if set, a direct register, whose size is that table's
    std::vector<std::string> halves{}; ///< if known, the names of a pair's low and high half
    Annotations annotations{};         ///< for the allocator
};

/// An atomic read, modify and write of one cell, like a TNA RegisterAction.
struct RegisterAction
{
    std::string name;          ///< unique
    Id reg = NONE;             ///< the register
    Block body;                ///< ASSIGN to CELL and OUTPUT, and IF; may read any field
    std::vector<Type> outputs; ///< each is zero unless assigned
    SourceLocation source;     ///< for messages
};

/// An array of packet and byte counts.
struct Counter
{
    std::string name;          ///< unique
    uint32_t size = 1;         ///< cells
    Id table = NONE;           ///< if set, a direct counter: a cell an entry, counted on each hit
    bool countsPackets = true; ///< as declared, for the allocator; both are always counted
    bool countsBytes = true;   ///< likewise
    uint32_t width = 64;       ///< likewise; a driver keeps the counts from wrapping
};

/// An array of two-rate three-colour meters (RFC 2698). One with no rates says green.
struct Meter
{
    std::string name;                ///< unique
    uint32_t size = 1;               ///< cells
    bool countsBytes = true;         ///< else packets
    Id table = NONE;                 ///< if set, a direct meter: a cell an entry, run on each hit
    Id result = NONE;                ///< v1model: the field that takes a direct meter's colour
    std::vector<uint32_t> colours{}; ///< TNA: the results green, yellow and red, if not 0, 1 and 3
};

/// A function of the hosting device: a SmartNIC's rings, a message to a controller.
struct Extern
{
    std::string name;               ///< unique; the device binds it by this name
    std::vector<Parameter> inputs;  ///< scalars of up to 64 bits; a digest's may be wider
    std::vector<Parameter> outputs; ///< scalars of up to 64 bits
    bool isDigest = false;          ///< a notice with no outputs, which nobody need listen to
};

/// A checksum that is verified after the parser, or updated before the deparser.
struct Checksum
{
    Expr condition;                                  ///< 1 bit: whether to do so
    Id field = NONE;                                 ///< holds the checksum
    std::vector<Expr> inputs;                        ///< scalars
    HashAlgorithm algorithm = HashAlgorithm::CSUM16; ///< the function
    bool withPayload = false;                        ///< the unparsed bytes follow the inputs
};

/// Header 0 of every program is v1model's standard_metadata, and these are the ids of its fields.
enum StandardField : Id
{
    INGRESS_PORT,             ///< 9 bits
    EGRESS_SPEC,              ///< 9 bits: where ingress sends the packet
    EGRESS_PORT,              ///< 9 bits: in egress, where it is going
    INSTANCE_TYPE,            ///< 32 bits: an InstanceType
    PACKET_LENGTH,            ///< 32 bits: bytes, without the FCS
    ENQ_TIMESTAMP,            ///< 32 bits: microseconds
    ENQ_QDEPTH,               ///< 19 bits: packets ahead in the queue
    DEQ_TIMEDELTA,            ///< 32 bits: microseconds in the queue
    DEQ_QDEPTH,               ///< 19 bits: packets in the queue
    INGRESS_GLOBAL_TIMESTAMP, ///< 48 bits: microseconds
    EGRESS_GLOBAL_TIMESTAMP,  ///< 48 bits: microseconds
    MCAST_GRP,                ///< 16 bits: if not 0, overrides egress_spec
    EGRESS_RID,               ///< 16 bits: the replica's id
    CHECKSUM_ERROR,           ///< 1 bit
    PARSER_ERROR,             ///< 32 bits: an index into Program::errors
    PRIORITY,                 ///< 3 bits: its queue; the highest is served first
    STANDARD_FIELD_COUNT
};

/// The values of instance_type.
enum InstanceType : uint32_t
{
    INSTANCE_NORMAL = 0,
    INSTANCE_INGRESS_CLONE = 1,
    INSTANCE_EGRESS_CLONE = 2,
    INSTANCE_RECIRCULATED = 4,
    INSTANCE_REPLICATED = 5,
    INSTANCE_RESUBMITTED = 6
};

/// A whole switch program. Start from NewProgram().
struct Program
{
    std::string name;                            ///< for files and messages
    std::vector<Field> fields;                   ///< of all headers
    std::vector<Header> headers;                 ///< and metadata
    std::vector<HeaderUnion> unions;             ///< header unions
    std::vector<HeaderStack> stacks;             ///< header stacks
    std::vector<std::string> errors;             ///< the names of parser_error's values
    std::vector<Parameter> valueSets;            ///< parser value sets, filled by Entries
    std::vector<ParserState> parser;             ///< starts at state 0
    std::vector<Checksum> verifiedChecksums;     ///< a mismatch sets checksum_error
    std::vector<Action> actions;                 ///< of both controls
    std::vector<Table> tables;                   ///< of both controls
    std::vector<ActionProfile> profiles;         ///< and selectors
    std::vector<Register> registers;             ///< of both controls
    std::vector<RegisterAction> registerActions; ///< of all registers
    std::vector<Counter> counters;               ///< direct or indexed
    std::vector<Meter> meters;                   ///< direct or indexed
    std::vector<Extern> externs;                 ///< what the device must provide
    Block ingress;                               ///< runs once a pass
    Block egress;                                ///< runs once a copy
    std::vector<Checksum> updatedChecksums;      ///< computed in this order
    std::vector<Id> deparser;                    ///< the headers sent, if valid, before the payload

    Architecture architecture = Architecture::V1MODEL; ///< the rest, but the last, is TNA's alone
    Id egressStart = NONE;             ///< the state of `parser` at which egress starts
    Block ingressDeparser{};           ///< runs after ingress, also after an EXIT
    std::vector<Id> ingressEmits{};    ///< the headers that ingress sends, if valid
    Block egressDeparser{};            ///< runs after egress, whose headers are `deparser`
    Id portMetadata = NONE;            ///< a table; see AddPortMetadata()
    std::vector<HashUnit> hashes{};    ///< for HashAlgorithm::UNIT
    std::vector<MathUnit> mathUnits{}; ///< for Op::MATH
    std::vector<RegisterParam> registerParams{}; ///< for Op::REGISTER_PARAM
    std::string pipeline{};                      ///< its Pipeline, whose name may precede others
    std::string text{};                          ///< its P4 source as one file, if it has one
    Annotations annotations{};                   ///< those about the whole program: pa_*
};

/// @return a program that holds only the metadata of @p architecture and P4's standard errors
Program NewProgram(const std::string& name, Architecture architecture = Architecture::V1MODEL);

/// Throws InputError, naming the place, unless @p program keeps every rule stated in this file.
void Validate(const Program& program);

/// @return the index of the element of @p objects called @p name, or NONE
template <typename T>
Id
FindByName(const std::vector<T>& objects, const std::string& name)
{
    for (Id id = 0; id < objects.size(); ++id)
    {
        if (objects[id].name == name)
        {
            return id;
        }
    }
    return NONE;
}

/// @return the field called "header.field", or NONE
Id FindField(const Program& program, const std::string& fullName);
/// @return "header.field"
std::string FieldName(const Program& program, Id field);
/// @return the bits of all fields of @p header, a varbit at its largest
uint32_t HeaderWidth(const Program& program, Id header);
/// @return the bits of a cell of @p reg, with both halves of a pair
uint32_t CellBits(const Register& reg);
/// @return an expression for all lanes of @p field
Expr FieldExpr(const Program& program, Id field);
/// @return whether @p op is one of the six comparisons
bool IsComparison(Op op);
/// @return P4's infix symbol for @p op, or null
const char* SymbolOf(Op op);
/// @return whether @p op gives what P4 calls a bool, not a bit<1>
bool IsCondition(Op op);
/// @return whether the entries of @p table need priorities: it has a ternary, range or optional key
bool NeedsPriority(const Table& table);
/// @return whether the two trees are the same
bool SameExpr(const Expr& a, const Expr& b);
/// @return whether width, sign and lanes are the same
bool SameType(const Type& a, const Type& b);

/// Calls @p visit on @p expr and on all expressions inside it, parents first.
void ForEachExpr(const Expr& expr, const std::function<void(const Expr&)>& visit);
/// @return how many expressions ForEachExpr() visits
size_t CountNodes(const Expr& expr);
/// Calls @p visit on all statements of @p block and its branches, in order; enters no action.
void ForEachStatement(const Block& block, const std::function<void(const Statement&)>& visit);

/// @return "file:line", or nothing if unknown
std::string ToString(const SourceLocation& source);
/// @return "bit<8>", "int<32>" or "bit<32>[16]"
std::string ToString(const Type& type);
/// @return @p expr in P4-like notation, for messages
std::string ToString(const Program& program, const Expr& expr);
/// @return the enumerator in lower case: "saturating_add"
const char* ToString(Op op);
/// @return the enumerator in lower case: "set_valid"
const char* ToString(StatementKind kind);
/// @return the enumerator in lower case: "lpm"
const char* ToString(MatchKind kind);
/// @return the enumerator in lower case: "crc16"
const char* ToString(HashAlgorithm algorithm);
/// @return the enumerator in lower case: "xor"
const char* ToString(HashKind kind);
/// @return the enumerator in lower case: "t2na"
const char* ToString(Architecture architecture);

} // namespace ns3::innet::pisa

#endif // INNET_PISA_PROGRAM_H
