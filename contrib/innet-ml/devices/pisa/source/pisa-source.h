// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_SOURCE_H
#define INNET_PISA_SOURCE_H

#include "ns3/pisa-program.h"

namespace ns3::innet::pisa
{

/// How P4 source is preprocessed.
struct SourceOptions
{
    /// The help of a program's --include.
    static constexpr const char* INCLUDE_HELP =
        "Folders in which P4 source finds its #include files, with commas between";
    /// The help of its --define.
    static constexpr const char* DEFINE_HELP =
        "Macros for P4 source, as NAME or NAME=VALUE, with commas between";

    std::string includes{};  ///< folders, with commas between
    std::string defines{};   ///< NAME or NAME=VALUE, likewise
    bool forTofino2 = false; ///< what `__TARGET_TOFINO__` says, if the source suits either chip
};

/**
 * Reads P4-16 for v1model, TNA or T2NA. A mistake, or whatever cannot be run exactly, is an
 * InputError that gives the file, line and column.
 */
Program ReadP4Source(const std::string& path, const SourceOptions& options = {});

/// @return the program in @p text, which has been preprocessed with its architecture's declarations
Program CompileP4(const std::string& text, const std::string& name);

} // namespace ns3::innet::pisa

#endif // INNET_PISA_SOURCE_H
