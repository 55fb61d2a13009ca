// SPDX-License-Identifier: GPL-2.0-only
// A libFuzzer target for the NESOI front end. docs/reference/nesoi-language.md says how to run it.

#include "ns3/nesoi-hlir.h"

#include <cstdlib>

using namespace ns3::innet::nesoi;

extern "C" int
LLVMFuzzerTestOneInput(const uint8_t* data, size_t size)
{
    Diagnostics diagnostics;
    const Hlir program = Analyse({{"fuzz.nesoi", std::string(data, data + size)}}, diagnostics);
    if (diagnostics.Ok() != diagnostics.Format(program.sources).empty())
    {
        std::abort();
    }
    if (!diagnostics.Ok())
    {
        return 0;
    }
    for (const auto& [name, function] : program.functions)
    {
        CallFunction(program,
                     name,
                     std::vector<double>(function.definition.parameters.size(), -1.5));
    }
    return 0;
}
