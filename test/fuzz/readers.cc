// SPDX-License-Identifier: GPL-2.0-only
// A libFuzzer target for the reader that INNET_FUZZ_READER names. docs/reference/formats.md says
// how to run it.

#include "ns3/controller-flow-file.h"
#include "ns3/innet-csv.h"
#include "ns3/innet-document.h"
#include "ns3/innet-error.h"
#include "ns3/innet-process.h"
#include "ns3/innet-text-file.h"
#include "ns3/ml-model.h"
#include "ns3/net-capture.h"
#include "ns3/net-flow-file.h"
#include "ns3/net-flow-sizes.h"
#include "ns3/opal-files.h"
#include "ns3/pisa-entries-file.h"
#include "ns3/pisa-import.h"
#include "ns3/pisa-json.h"
#include "ns3/pisa-stf.h"
#include "ns3/qtaccel-world.h"
#include "ns3/rl-replay.h"
#include "ns3/workload-loader.h"

#include <cstdlib>
#include <cstring>
#include <map>
#include <random>
#include <sys/mman.h>
#include <unistd.h>

using namespace ns3::innet;

namespace
{

using Path = const std::string&;
using Reader = void (*)(Path);

/// Where a model is said to lie, so that it can name no file of external data.
constexpr const char* NO_FOLDER = "/dev/null/model.onnx";

/// Entries and packet tests are for this program, which has a table of each kind.
const std::shared_ptr<const pisa::Program>&
GetSwitchProgram()
{
    static const auto program = std::make_shared<const pisa::Program>(
        pisa::LoadP4Program(INNET_ROOT "/test/import/programs/services.json"));
    return program;
}

/// Unlike LoadP4Program, this takes no P4 source, which has a fuzzer of its own.
void
ReadSwitchProgram(Path path)
{
    const Document json = ReadJsonFile(path);
    json.Has("format") ? pisa::ReadProgram(json) : pisa::ImportBmv2(json, "fuzz");
}

void
ReadCapture(Path path)
{
    const Capture capture(path);
    for (std::size_t i = 0; i < capture.GetSize(); ++i)
    {
        capture.GetFrame(i);
    }
}

void
ReadPacketTest(Path path)
{
    pisa::Engine engine(GetSwitchProgram());
    pisa::RunStf(engine, path);
}

void
ReadSamples(Path path)
{
    ml::ReadSamples(path, {2, 2});
}

void
ReadModel(Path path)
{
    const ml::Model model = ml::ParseModel(ReadBinaryFile(path), NO_FOLDER);
    model.Classify(std::vector<double>(model.features));
}

/// The file is a list of the setup, the tiling and the policy.
void
ReadOpal(Path path)
{
    const Document files = ReadJsonFile(path);
    const OpalBuild build;
    const OpalSetup setup = ParseSetup(files.At(std::size_t{0}), build);
    ParsePolicy(files.At(2), setup, ParseTiling(files.At(1), setup, build.limits));
}

Reader
FindReader()
{
    const std::map<std::string, Reader> readers = {
        {"capture", ReadCapture},
        {"demands", [](Path path) { ReadControllerFlows(path, 4, CapacityScale(1)); }},
        {"entries", [](Path path) { pisa::ReadEntriesFile(path, *GetSwitchProgram()); }},
        {"flows", [](Path path) { ReadFlowFile(path); }},
        {"map", [](Path path) { ReadQtaccelGrid(path); }},
        {"model", ReadModel},
        {"onnx", [](Path path) { ml::ParseOnnx(ReadBinaryFile(path), NO_FOLDER, 4); }},
        {"opal", ReadOpal},
        {"program", ReadSwitchProgram},
        {"samples", ReadSamples},
        {"sizes", [](Path path) { FlowSizes::Read(path).GetQuantile(0.5); }},
        {"states", [](Path path) { ReplayEnvironment(path, 2).GetSpace(); }},
        {"stf", ReadPacketTest},
        {"topology", [](Path path) { ReadTopologyFile(path); }},
        {"workload", [](Path path) { LoadWorkload(path, {}); }},
        {"world", [](Path path) { ReadQtaccelTable(path); }}};
    const auto found = readers.find(GetEnvironment("INNET_FUZZ_READER"));
    if (found == readers.end())
    {
        std::fputs("INNET_FUZZ_READER must be one of:", stderr);
        for (const auto& reader : readers)
        {
            std::fprintf(stderr, " %s", reader.first.c_str());
        }
        std::fputs("\n", stderr);
        std::_Exit(EXIT_BAD_INPUT);
    }
    return found->second;
}

/// @return The start and the length of a word, a number or a JSON list without lists in it.
std::pair<size_t, size_t>
PickValue(std::string_view text, std::minstd_rand& random)
{
    constexpr std::string_view STOPS = " \t\n,;:[]{}";
    const size_t at = random() % text.size();
    const size_t open = text.find_last_of("[]", at);
    const size_t close = text.find_first_of("[]", at);
    if (random() % 4 == 0 && open < close && close < text.size() && text[open] == '[')
    {
        return {open + 1, close - open - 1};
    }
    const size_t begin = text.find_last_of(STOPS, at) + 1;
    return {begin, std::min(text.find_first_of(STOPS, begin), text.size()) - begin};
}

} // namespace

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t most);

/// Changed bytes mostly break the syntax, so every other time a whole value is replaced.
extern "C" size_t
LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t most, unsigned seed)
{
    static const std::vector<std::string> edges = SplitWords(
        "0 1 -1 2 64 65 65536 2147483648 4294967295 18446744073709551615 1e308 null true [] {}");
    std::minstd_rand random(seed);
    if (size == 0 || random() % 2 == 0)
    {
        return LLVMFuzzerMutate(data, size, most);
    }
    std::string text(data, data + size);
    const auto [from, length] = PickValue(text, random);
    const auto [to, replaced] = PickValue(text, random);
    const bool number = TryParseReal(text.substr(to, replaced)).has_value();
    const bool edge = random() % 4 < (number ? 3U : 1U);
    text.replace(to, replaced, edge ? edges[random() % edges.size()] : text.substr(from, length));
    size = std::min(text.size(), most);
    std::memcpy(data, text.data(), size);
    return size;
}

/// A reader may refuse its input with an InputError. Any other exception is a finding.
extern "C" int
LLVMFuzzerTestOneInput(const uint8_t* data, size_t size)
{
    static const Reader reader = FindReader();
    static const int file = memfd_create("input", 0);
    if (ftruncate(file, 0) != 0 || pwrite(file, data, size, 0) != static_cast<ssize_t>(size))
    {
        std::abort();
    }
    try
    {
        reader(Concat("/proc/self/fd/", file));
    }
    catch (const InputError&)
    {
        return 0;
    }
    return 0;
}
