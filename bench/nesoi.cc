// SPDX-License-Identifier: GPL-2.0-only
// Compiles the nine networks of the NESOI thesis (tables 7.1 and 7.2) for bmv2, from source text to
// files on disk. Time should grow with the output, which grows with the weights.

#include "ns3/innet-error.h"
#include "ns3/innet-output-file.h"
#include "ns3/innet-process.h"
#include "ns3/innet-text.h"
#include "ns3/nesoi-output.h"
#include "ns3/nesoi-program.h"

#include <cstdio>
#include <filesystem>

using namespace ns3::innet;
using namespace ns3::innet::nesoi;

namespace
{

/// One input, one output, and the other neurons of 2^power shared between that many hidden layers.
std::string
WriteSource(unsigned power)
{
    const unsigned hidden = (1U << power) - 2;
    std::string source = "NeuralNetwork nn = NeuralNetwork(relu)\nnn.input(1)\n";
    for (unsigned layer = 0; layer < power; ++layer)
    {
        source += Concat("nn.add(Dense(", (hidden + layer) / power, "))\n");
    }
    return source + "nn.add(Dense(1))\n";
}

std::vector<std::string>
Measure(unsigned power)
{
    const TemporaryFolder temporary;
    const std::string out = temporary.GetPath("out");
    const double start = GetCpuSeconds();
    {
        const Options options;
        TrainedModel model =
            LoadModel(CheckProgram({{"bench.nesoi", WriteSource(power)}}), options);
        model.weights.trained = true; // so that the entries are written, and timed
        const Deployment deployment = Deploy(model, options);
        RequireFit(deployment);
        OutputFolder folder(out, "", false);
        WriteDeployment(model, deployment, "", folder);
        folder.Commit();
    }
    const double seconds = GetCpuSeconds() - start;
    double megabytes = 0;
    size_t programs = 0;
    for (const auto& file : std::filesystem::directory_iterator(out))
    {
        megabytes += file.is_regular_file() ? static_cast<double>(file.file_size()) / 1e6 : 0;
        programs += file.path().extension() == ".p4" ? 1 : 0;
    }
    return {Concat(1U << power),
            Concat(programs),
            FormatRounded(megabytes, 3),
            FormatRounded(seconds, 3),
            FormatRounded(1e3 * seconds / megabytes, 3)};
}

} // namespace

int
main()
{
    return RunMain([] {
        std::vector<std::vector<std::string>> rows{
            {"neurons", "programs", "output_MB", "cpu_s", "cpu_ms_per_MB"}};
        for (unsigned power = 2; power <= 10; ++power)
        {
            rows.push_back(Measure(power));
        }
        std::fputs(FormatColumns(rows).c_str(), stdout);
        return EXIT_DONE;
    });
}
