// SPDX-License-Identifier: GPL-2.0-only
//
// Runs the tests of the Python package, which lie beside this file.

#include "ns3/innet-text.h"
#include "ns3/test-support.h"

#include <gtest/gtest.h>

using namespace ns3::innet;

namespace
{

/// @return a Python that can import @p modules: INNET_PYTHON, the one on PATH or Debian's
std::optional<std::string>
FindPython(const std::string& modules)
{
    for (const std::string& name :
         {GetEnvironment("INNET_PYTHON"), std::string("python3"), std::string("/usr/bin/python3")})
    {
        if (!name.empty() && RunProcess({"env", name, "-c", "import " + modules}).status == 0)
        {
            return name;
        }
    }
    return std::nullopt;
}

void
RunPythonTests(const std::string& file,
               const std::string& modules,
               const std::vector<std::string>& programs)
{
    const std::optional<std::string> python = FindPython(modules);
    if (!python)
    {
        GTEST_SKIP() << "no Python has " << modules << "; INNET_PYTHON names one";
    }
    for (const std::string& program : programs)
    {
        GetProgram("innet-" + program);
    }
    GetProgram("innet-report");
    const TemporaryFolder folder;
    ProcessOptions options;
    options.directory = folder.GetPath();
    options.environment = {{"PYTHONPATH", GetSourcePath("python")},
                           {"INNET_TOOL", GetProgram("innet")},
                           {"INNET_BUILT", "1"}};
    options.timeoutSeconds = 1200;
    const ProcessResult result =
        RunProcess({*python, GetSourcePath("test/python/" + file), "-v"}, options);
    EXPECT_EQ(result.status, 0) << result.out << result.err;
    for (const std::string& line : Split(result.err, '\n'))
    {
        if (line.find(" ... skipped") != std::string::npos)
        {
            std::puts(line.c_str());
        }
    }
}

TEST(Python, Commands)
{
    RunPythonTests("commands_test.py", "sys", {"p4", "inference", "sweep", "check", "export"});
}

TEST(Python, Environments)
{
    RunPythonTests("env_test.py", "gymnasium", {"p4", "ddos", "scratch-queue-agent"});
}

TEST(Python, Controllers)
{
    RunPythonTests("controller_test.py", "sys", {"p4", "sweep"});
}

TEST(Python, BfRuntimeScripts)
{
    RunPythonTests("bfrt_test.py", "sys", {"p4", "export"});
}

TEST(Python, BfRuntimeClients)
{
    RunPythonTests("client_test.py", "sys", {"p4"});
}

} // namespace
