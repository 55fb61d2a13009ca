// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_TARGET_H
#define INNET_PISA_TARGET_H

#include "ns3/innet-quantity.h"

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace ns3::innet::pisa
{

/// The amount of anything that a target's profile does not limit.
constexpr uint32_t UNLIMITED = 0xffffffff;

/// What each stage has a fixed amount of. Ingress and egress share it.
enum Resource : uint8_t
{
    TABLES,
    TERNARY_TABLES,
    GATEWAYS,
    STATEFUL_ALUS,
    COUNTER_ALUS,
    SRAM_BLOCKS,
    MAP_RAMS,
    TCAM_BLOCKS,
    EXACT_KEY_BYTES,
    TERNARY_KEY_BYTES,
    HASH_SLICES,
    ACTION_DATA_BYTES,
    INSTRUCTIONS,
    HASH_WAYS,
    RESOURCE_COUNT
};

/// An amount of each Resource.
using Resources = std::array<uint64_t, RESOURCE_COUNT>;

/// @return the resource's key in a profile's [stage] table: "stateful_alus"
const char* ToString(Resource resource);

/// How many cycles the stages take.
struct StageTiming
{
    double clockHz = 1e9;             ///< cycles a second
    uint32_t packetCycles = 0;        ///< from one packet that a pipe takes to the next
    uint32_t matchCycles = 0;         ///< a stage that must wait for its keys
    uint32_t actionCycles = 0;        ///< a stage that must wait only for its operands
    uint32_t concurrentCycles = 0;    ///< a stage that waits for nothing
    uint32_t tcamCycles = 0;          ///< more for a match with TCAM
    uint32_t statefulCycles = 0;      ///< more for a match with a register
    uint32_t selectorCycles = 0;      ///< in place of that, with a selector
    uint32_t cornerStage = UNLIMITED; ///< a stage that always waits for its keys
    uint32_t cornerCycles = 0;        ///< the way to that stage
    uint32_t minimumEgressCycles = 0; ///< egress is padded to this
};

/// The time that a packet spends outside the stages, in each pass.
struct FixedLatency
{
    Picoseconds mac = 0;    ///< from the port to the ingress parser
    Picoseconds parser = 0; ///< ingress parser and deparser
    Picoseconds buffer = 0; ///< through an idle traffic manager
    Picoseconds other = 0;  ///< anything else before the queue
    Picoseconds egress = 0; ///< egress parser, deparser and MAC
};

/// The shape of a stage's memory blocks.
struct MemoryShape
{
    uint32_t sramWords = 1024; ///< words of an SRAM block
    uint32_t sramBits = 128;   ///< bits of one of them
    uint32_t tcamWords = 512;  ///< words of a TCAM block
    uint32_t tcamBits = 44;    ///< bits of one of them
    uint32_t tcamColumns = 1;  ///< of a stage; the blocks of one key lie in one
};

/// Rules that a program keeps or breaks wherever it is placed.
struct ProgramRules
{
    bool multiply = true;              ///< whether there is *, / and % beyond powers of two
    bool oneOperation = false;         ///< whether a stage does one operation a field, no more
    bool compareIntoField = true;      ///< whether an action can store a comparison
    bool oneAccess = false;            ///< whether a packet may touch a register only once a pass
    bool oneNextTable = false;         ///< whether a branch must end before what follows it starts
    bool exitTakesStage = false;       ///< whether an exit is a flag that later tables test
    uint32_t shiftBits = UNLIMITED;    ///< width of a shift count that is not a constant
    uint32_t aggregations = UNLIMITED; ///< registers that one pass adds packet data to
    uint32_t rangeKeyBits = UNLIMITED; ///< width of a range key; if set, ranges expand in TCAM
    uint32_t cellBits = UNLIMITED;     ///< width of a register cell, both halves together
};

/// What one stateful ALU can do.
struct StatefulLimits
{
    uint32_t arithmeticBits = 0; ///< width of a sum or a comparison
    uint32_t inputs = 0;         ///< packet fields, over all actions of a register
    uint32_t inputBits = 0;      ///< width of each
    uint32_t comparators = 0;    ///< comparisons in an action
    bool maskedCompare = false;  ///< whether a comparison can mask its operand
    uint32_t updates = 0;        ///< different new values of each half of a cell
    uint32_t outputs = 0;        ///< words returned to the packet
    uint32_t outputBits = 0;     ///< width of each
    uint32_t actions = 0;        ///< actions of a register
    uint32_t constants = 0;      ///< large constants, over all actions of a register
    uint32_t blocks = 0;         ///< SRAM blocks of a register's cells
};

/// What one `if` can test.
struct GatewayLimits
{
    uint32_t equalityBits = 0; ///< compared with constants or with other fields
    uint32_t rangeBits = 0;    ///< compared in any way
};

/// The packet header vector: the containers that carry fields through the stages.
struct PhvLimits
{
    uint32_t bits = 0;         ///< in containers that the stages can use
    uint32_t bitsOneSide = 0;  ///< of those, the most that ingress or egress can have
    uint32_t words = 0;        ///< 32-bit containers with an ALU
    uint32_t wordsOneSide = 0; ///< of those, the most that ingress or egress can have
    uint32_t halfWords = 0;    ///< 16-bit containers with an ALU
    uint32_t bytes = 0;        ///< 8-bit containers with an ALU
    uint32_t bypassBits = 0;   ///< for fields that go from parser to deparser untouched
    uint32_t groupSize = 0;    ///< containers that can be each other's operands
    uint32_t groupAlus = 0;    ///< of those, the ones that can be computed on
    uint32_t headers = 0;      ///< validity bits
};

/// What the parser can do.
struct ParserLimits
{
    uint32_t transitions = 0;  ///< entries of its table
    uint32_t windowBytes = 0;  ///< extracted in one step
    uint32_t keyBits = 0;      ///< compared in one step
    uint32_t ingressBytes = 0; ///< how deep ingress parses
    uint32_t egressBytes = 0;  ///< how deep egress parses
    uint32_t checksums = 0;    ///< verified by the parser
    uint32_t updates = 0;      ///< checksums written by the deparser
    bool overwrites = true;    ///< whether it can replace a field that it wrote; else bits only set
};

/// What the deparser can send besides the packet.
struct DeparserLimits
{
    uint32_t digestBytes = 0;   ///< of a digest
    uint32_t mirrorBytes = 0;   ///< in front of a mirrored packet
    uint32_t resubmitBytes = 0; ///< in front of a resubmitted packet
    uint32_t kinds = 0;         ///< different lists of fields for each of the three
};

/// What a packet's accesses to memory draw, in microwatts for one pipe at its full rate.
struct PowerLimits
{
    uint32_t budget = 0;     ///< of a pipe
    uint32_t sramRead = 0;   ///< for a block
    uint32_t sramWrite = 0;  ///< likewise
    uint32_t tcamSearch = 0; ///< likewise
    uint32_t mapRamRead = 0; ///< likewise
};

/// A switch chip, or a set of rules, as its profile describes it. docs/devices/fit.md has the keys.
struct Target
{
    std::string name;                       ///< as it was asked for
    std::string architecture;               ///< of its P4: "v1model", "tna" or "t2na"
    uint32_t stages = UNLIMITED;            ///< of one pipe
    uint32_t pipes = UNLIMITED;             ///< of the chip
    uint32_t portsPerPipe = UNLIMITED;      ///< at the top rate
    uint32_t lanesPerPort = 1;              ///< the slower ports that one can be split into
    std::optional<uint64_t> portRate;       ///< the top rate, in bits a second
    std::optional<uint64_t> bufferBytes;    ///< the shared packet buffer
    StageTiming timing;                     ///< cycles
    FixedLatency fixed;                     ///< the time outside the stages
    Resources perStage{};                   ///< what a stage has
    MemoryShape memory;                     ///< its blocks
    ProgramRules rules;                     ///< what a program may do
    std::optional<StatefulLimits> stateful; ///< if limited
    std::optional<GatewayLimits> gateway;   ///< if limited
    std::optional<PhvLimits> phv;           ///< if limited
    std::optional<ParserLimits> parser;     ///< if limited
    std::optional<DeparserLimits> deparser; ///< if limited
    std::optional<PowerLimits> power;       ///< if limited
};

/// Loads "tofino", "tofino2", "bmv2", "lab", or a user's TOML profile of kind "pisa".
Target LoadTarget(const std::string& nameOrPath);

/// @return the names of the built-in targets
std::vector<std::string> ListTargets();

} // namespace ns3::innet::pisa

#endif // INNET_PISA_TARGET_H
