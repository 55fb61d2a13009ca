// SPDX-License-Identifier: GPL-2.0-only

// The cost of innet.Env, against the same run with no Python. It needs a Python with Gymnasium: the
// one on PATH, or INNET_PYTHON.

#include "ns3/cli-programs.h"
#include "ns3/innet-error.h"
#include "ns3/innet-process.h"

#include <cstdio>
#include <filesystem>

using namespace ns3::innet;

namespace
{

constexpr const char* SCRIPT =
#include "python-env.py.inc"
    ;

int
Bench()
{
    const std::string chosen = GetEnvironment("INNET_PYTHON");
    const std::string python = chosen.empty() ? "python3" : chosen;
    if (RunProcess({"env", python, "-c", "import gymnasium"}).status != 0)
    {
        std::printf("skipped: %s has no Gymnasium; INNET_PYTHON names another\n", python.c_str());
        return EXIT_DONE;
    }
    const std::filesystem::path tool = LocateProgram("innet");
    ProcessOptions options;
    options.capture = false;
    options.environment = {{"INNET_TOOL", tool}, {"PYTHONPATH", tool.parent_path() / "python"}};
    return RunProcess({python, "-c", SCRIPT, LocateProgram("innet-scratch-queue-agent")}, options)
        .status;
}

} // namespace

int
main()
{
    return RunMain(Bench);
}
