// SPDX-License-Identifier: GPL-2.0-only

#include "verilog-files.h"

#include "ns3/innet-integer.h"
#include "ns3/innet-text.h"

#include <fmt/core.h>

namespace ns3::innet
{

namespace
{

/// The files that are the same for every design.
constexpr std::pair<const char*, const char*> COMMON_FILES[] = {
    {
        "qtaccel_registers.v",
#include "qtaccel_registers.v.inc"
    },
    {
        "qtaccel_update.v",
#include "qtaccel_update.v.inc"
    },
    {
        "qtaccel_row.v",
#include "qtaccel_row.v.inc"
    },
    {
        "qtaccel_random.v",
#include "qtaccel_random.v.inc"
    },
    {
        "qtaccel_table.v",
#include "qtaccel_table.v.inc"
    },
    {
        "qtaccel_bank.v",
#include "qtaccel_bank.v.inc"
    },
    {
        "qtaccel_ram.v",
#include "qtaccel_ram.v.inc"
    },
    {
        "host/qtaccel_driver.h",
#include "qtaccel_driver.h.in.inc"
    },
    {
        "host/qtaccel_driver.c",
#include "qtaccel_driver.c.inc"
    },
    {
        "host/qtaccel_commands.c",
#include "qtaccel_commands.c.inc"
    },
    {
        "host/qtaccel_host.c",
#include "qtaccel_host.c.inc"
    },
    {
        "host/qtaccel_sim.cpp",
#include "qtaccel_sim.cpp.inc"
    },
};

/// Files in which each @NAME@ stands for a value of the design.
constexpr std::pair<const char*, const char*> COMMON_TEMPLATES[] = {
    {
        "qtaccel_design.vh",
#include "qtaccel_design.vh.in.inc"
    },
    {
        "host/qtaccel_design.h",
#include "qtaccel_design.h.in.inc"
    },
    {
        "qtaccel.xdc",
#include "qtaccel.xdc.in.inc"
    },
    {
        "vivado.tcl",
#include "qtaccel-vivado.tcl.in.inc"
    },
    {
        "package.tcl",
#include "qtaccel-package.tcl.in.inc"
    },
    {
        "Makefile",
#include "qtaccel-makefile.in.inc"
    },
    {
        "README.md",
#include "qtaccel-readme.md.in.inc"
    },
};

/// @return A Verilog concatenation, in which the first pipeline comes last.
std::string
PrintSeeds(const QtaccelSettings& settings)
{
    std::vector<std::string> seeds;
    for (uint32_t pipeline = settings.pipelines; pipeline-- > 0;)
    {
        seeds.push_back(fmt::format("64'h{:016x}", settings.GetLfsrSeed(pipeline)));
    }
    return "{" + Join(seeds, ", \\\n                       ") + "}";
}

/// @return A digest of all that a driver must agree with.
std::string
PrintSignature(const VerilogShape& shape, FixedFormat format)
{
    uint64_t digest = shape.isAgent ? 1 : 0;
    for (const uint32_t size : {shape.tables,
                                shape.states,
                                shape.actions,
                                shape.moveBits,
                                format.bits,
                                format.fractionBits})
    {
        digest = SplitMix(digest, size);
    }
    return fmt::format("{:08x}", static_cast<uint32_t>(digest));
}

} // namespace

TemplateValues
ListVerilogValues(const VerilogShape& shape,
                  const QtaccelSettings& settings,
                  const FpgaProfile& profile,
                  const FpgaUse& use)
{
    const bool isSarsa = settings.algorithm == QtaccelAlgorithm::SARSA;
    const auto hz = static_cast<double>(use.clockHz);
    return {{"SIGNATURE", PrintSignature(shape, settings.format)},
            {"IS_AGENT", shape.isAgent ? "1" : "0"},
            {"SARSA", isSarsa ? "1" : "0"},
            {"ALGORITHM", isSarsa ? "SARSA" : "Q-learning"},
            {"TABLES", Concat(shape.tables)},
            {"STATES", Concat(shape.states)},
            {"STATE_BITS", Concat(GetAddressBits(shape.states))},
            {"ACTIONS", Concat(shape.actions)},
            {"ACTION_BITS", Concat(GetAddressBits(shape.actions))},
            {"MOVE_BITS", Concat(shape.moveBits)},
            {"Q_BITS", Concat(settings.format.bits)},
            {"FRACTION_BITS", Concat(settings.format.fractionBits)},
            {"STYLE", settings.memory == FpgaMemory::ULTRA ? "ultra" : "block"},
            {"SEEDS", PrintSeeds(settings)},
            {"ALPHA", Concat(ToQtaccelRate(settings.alpha))},
            {"GAMMA", Concat(ToQtaccelRate(settings.gamma))},
            {"EPSILON", Concat(ToQtaccelRate(settings.epsilon))},
            {"PART", profile.part},
            {"FAMILY", profile.family},
            {"BUS_BYTES", Concat(profile.busBytes)},
            {"MHZ", Concat(hz / 1e6)},
            {"PERIOD_NS", Concat(std::round(1e12 / hz) / 1000)},
            {"BRAM36", Concat(use.bram36)},
            {"URAM", Concat(use.uram)},
            {"DSP", Concat(use.dsp)}};
}

VerilogFiles
ListCommonFiles(const TemplateValues& values)
{
    VerilogFiles files(std::begin(COMMON_FILES), std::end(COMMON_FILES));
    for (const auto& [name, text] : COMMON_TEMPLATES)
    {
        // The passages that only one kind of export has hold marks themselves.
        files.emplace_back(name, FillTemplate(FillTemplate(text, values), values));
    }
    return files;
}

std::string
PrintQTable(const QtaccelTables& tables)
{
    std::string text;
    for (uint32_t state = 0; state < tables.GetStates(); ++state)
    {
        for (uint32_t action = 0; action < tables.GetActions(); ++action)
        {
            AppendText(text, tables.GetRow(state)[action]);
            text += action + 1 < tables.GetActions() ? ' ' : '\n';
        }
    }
    return text;
}

} // namespace ns3::innet
