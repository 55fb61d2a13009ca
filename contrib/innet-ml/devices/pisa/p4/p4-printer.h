// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_P4_PRINTER_H
#define INNET_P4_PRINTER_H

/**
 * @file
 * Prints a switch program as P4-16, and its entries for the tools that load them.
 *
 * @code
 * const P4Printer printer(program, P4Architecture::V1MODEL);
 * WriteFileAtomically("router.p4", printer.PrintProgram());
 * WriteFileAtomically("s0-commands.txt", printer.PrintCommands(entries));
 * @endcode
 *
 * Names are the program's. One that P4 reserves, or that is taken, gets a number. What the
 * architecture cannot express is refused by name with an InputError, never left out. A program
 * that was read from TNA or T2NA source is printed as that source, and only for its own chip.
 */

#include "ns3/pisa-program.h"

#include <map>
#include <memory>

namespace ns3::innet
{

struct P4Layout;

/// The P4 architectures that can be printed.
using P4Architecture = pisa::Architecture;

/// What a chip has and BMv2 lacks, so that a v1model program must do it itself.
struct P4Chip
{
    uint32_t pipes = 1;                  ///< each has its own copy of every register
    std::vector<uint32_t> loopbackPorts; ///< as in pisa::Entries
};

/// How many members each value set must hold, by its name. A program does not say; its entries do.
using P4ValueSetSizes = std::map<std::string, size_t>;

/// Raises @p sizes to what @p entries need.
void MakeRoomFor(const pisa::Entries& entries, P4ValueSetSizes& sizes);

/// A program's text. The members, one after another, are the program.
struct P4Sections
{
    std::string headers;  ///< includes, types and what both controls share
    std::string parser;   ///< with checksum verification
    std::string ingress;  ///< the ingress control
    std::string egress;   ///< the egress control; on Tofino also what lies between the two
    std::string deparser; ///< with checksum updates and the package
};

/// One program, prepared for one architecture.
class P4Printer
{
  public:
    /// Prepares a valid @p program. It does not check that the program fits: see pisa::FitProgram.
    /// A value set holds 8 members, or more if @p sizes says so.
    P4Printer(const pisa::Program& program,
              P4Architecture architecture,
              const P4Chip& chip = {},
              const P4ValueSetSizes& sizes = {});

    /// @return the program's name as an identifier: a safe stem for its files
    const std::string& GetName() const;

    /// @return where the target will not behave as the simulator does
    const std::vector<std::string>& GetNotices() const;

    /// @return the program
    std::string PrintProgram() const;

    /// @return the program, in pieces
    P4Sections PrintSections() const;

    /// @return @p entries as commands of simple_switch_CLI; for v1model
    std::string PrintCommands(const pisa::Entries& entries) const;

    /// @return whether runtime JSON can hold @p entries: only tables, multicast and mirroring
    static bool SuitsRuntimeJson(const pisa::Entries& entries);

    /// @return @p entries as the P4 tutorials' runtime JSON; for v1model
    /// @param entries what to print
    /// @param stem the name of the program's file without ".p4"; GetName() if empty
    std::string PrintRuntimeJson(const pisa::Entries& entries, const std::string& stem = "") const;

    /// @return @p entries as a script for bfrt_python; for Tofino
    /// @param entries what to print
    /// @param stem as above
    /// @param ports those that have a link, if they are known
    std::string PrintBfRuntime(const pisa::Entries& entries,
                               const std::string& stem = "",
                               const std::vector<uint32_t>& ports = {}) const;

  private:
    std::shared_ptr<const P4Layout> m_layout; ///< the prepared program and its names
};

} // namespace ns3::innet

#endif // INNET_P4_PRINTER_H
