// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_ARCHITECTURE_H
#define INNET_PISA_ARCHITECTURE_H

/**
 * @file
 * What differs between v1model, TNA and T2NA, after Intel's "P4_16 Intel Tofino Native
 * Architecture" (public version, 2021) and p4c's Tofino back end.
 *
 * NewProgram() gives a TNA program these after header 0, which it leaves unused. Their fields have
 * the names and widths of the architecture's own, padding included.
 *
 * | Header      | Type                                          |
 * |-------------|-----------------------------------------------|
 * | ig_intr_md  | ingress_intrinsic_metadata_t, a header        |
 * | ig_prsr_md  | ingress_intrinsic_metadata_from_parser_t      |
 * | ig_dprsr_md | ingress_intrinsic_metadata_for_deparser_t     |
 * | ig_tm_md    | ingress_intrinsic_metadata_for_tm_t           |
 * | eg_intr_md  | egress_intrinsic_metadata_t, a header         |
 * | eg_prsr_md  | egress_intrinsic_metadata_from_parser_t       |
 * | eg_dprsr_md | egress_intrinsic_metadata_for_deparser_t      |
 * | eg_oport_md | egress_intrinsic_metadata_for_output_port_t   |
 * | validity    | none: a bit for each field with ValidityOf()  |
 *
 * As on the chip, a parser finds the two headers before the packet and must extract them; ingress
 * then finds the port's metadata, or what was resubmitted. Ingress and egress each start with all
 * headers invalid and all fields zero, so they may use the same ones. A field keeps its bits, also
 * as a key or in a hash, whether or not its header is valid.
 */

#include "pisa-program.h"

namespace ns3::innet::pisa
{

/// The figures of an architecture.
struct ArchitectureTraits
{
    uint32_t portMetadataBytes = 0;  ///< between ig_intr_md and the packet
    uint32_t resubmitBytes = 0;      ///< how many of them a resubmit or a port can fill
    uint32_t cellBytes = 0;          ///< the unit of queue depths; 0 for packets
    uint32_t queues = 0;             ///< of a port
    uint32_t mirrorSessions = 0;     ///< their ids are below this
    uint32_t portsPerPipe = 0;       ///< the low seven bits of a port's number are below this
    uint32_t firstRecirculation = 0; ///< those bits of a pipe's first recirculation port
    uint32_t recirculationPorts = 0; ///< how many a pipe has
};

/// The bytes of a frame check sequence, which TNA's lengths, counters and meters include.
constexpr uint32_t TOFINO_FCS_BYTES = 4;

/// In any program, the engine sets this 48-bit metadata field, if there is one, before each pass.
constexpr const char* INGRESS_NANOSECONDS = "clock.ingress_ns";

/// The bits of TNA's parser_err that a simulated parser can set.
enum TofinoParserError : uint16_t
{
    PARSER_ERROR_NO_MATCH = 0x1,
    PARSER_ERROR_PARTIAL_HEADER = 0x2,
    PARSER_ERROR_COUNTER_RANGE = 0x4, ///< for VERIFY, whose args[1] in TNA is such bits
    PARSER_ERROR_TIMEOUT = 0x10
};

/// @return the figures of @p architecture
const ArchitectureTraits& TraitsOf(Architecture architecture);
/// @return whether @p program is for TNA or T2NA
bool IsTofino(const Program& program);
/// @return how many of a program's first headers are its architecture's
Id CountIntrinsicHeaders(Architecture architecture);
/// Appends TNA's or T2NA's headers to a program that has only header 0. NewProgram() calls it.
void AddIntrinsicHeaders(Program& program);

/**
 * Some of TNA's fields, such as ucast_egress_port, have no effect until they are assigned, which
 * sets a bit of their own. `is_validated` reads that bit, and `invalidate` assigns 0 to it.
 * @return the field that holds that bit of @p field, or NONE
 */
Id ValidityOf(const Program& program, Id field);

/**
 * Declares Program::portMetadata, a table that nothing applies. Its key is the ingress port, and
 * the arguments of its one action, @p fields, lie end to end at the start of a port's metadata.
 * @param name such as "IngressParser.$PORT_METADATA"
 */
void AddPortMetadata(Program& program, const std::string& name, std::vector<Parameter> fields);

/// @return the unit for a member of HashAlgorithm_t other than CUSTOM, such as "CRC32", if it is
/// one
std::optional<HashUnit> StandardHash(const std::string& algorithm, const std::string& name);

/// @return the unit for `MathUnit(MathOp_t.OPERATION, a, b)`, if @p operation is one and a, b > 0
std::optional<MathUnit> StandardMathUnit(const std::string& operation,
                                         uint64_t a,
                                         uint64_t b,
                                         const std::string& name);

/// @return the number that the program knows a port by, which the topology calls @p link
uint32_t DevicePort(const Entries& entries, uint32_t link);

} // namespace ns3::innet::pisa

#endif // INNET_PISA_ARCHITECTURE_H
