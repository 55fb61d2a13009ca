// SPDX-License-Identifier: GPL-2.0-only

#include "chakra-workload.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <filesystem>
#include <map>

namespace ns3::innet
{

namespace
{

namespace fs = std::filesystem;

/// The parts of a name such as "llama.3.et.gz".
struct TraceName
{
    std::string prefix;
    std::optional<uint32_t> rank; ///< "llama.et" has none.
};

std::optional<TraceName>
SplitName(std::string name)
{
    name.resize(name.size() - (EndsWith(name, ".gz") ? 3 : 0));
    if (!EndsWith(name, ".et"))
    {
        return std::nullopt;
    }
    name.resize(name.size() - 3);
    const std::size_t mark = name.find_last_not_of("0123456789");
    const std::size_t digits = name.size() - (mark + 1);
    if (digits == 0 || digits > 9 || mark == std::string::npos ||
        std::string_view("._-").find(name[mark]) == std::string_view::npos)
    {
        return TraceName{name, {}};
    }
    return TraceName{name.substr(0, mark), std::stoul(name.substr(mark + 1))};
}

/// @return By prefix and rank, the files in @p folder. Of several, one that is not gzipped.
std::map<std::string, std::map<uint32_t, std::string>>
ListTraces(const fs::path& folder)
{
    std::map<std::string, std::map<uint32_t, std::string>> traces;
    std::error_code error;
    for (const auto& entry : fs::directory_iterator(folder.empty() ? "." : folder, error))
    {
        const std::string name = entry.path().filename().string();
        const std::optional<TraceName> parts = SplitName(name);
        // An archive from macOS has a hidden file beside each one.
        if (!parts || !parts->rank || StartsWith(name, "._"))
        {
            continue;
        }
        std::string& file = traces[parts->prefix][*parts->rank];
        const std::string path = (folder / name).string();
        file = file.empty() || path < file ? path : file;
    }
    return traces;
}

} // namespace

std::optional<ChakraFiles>
FindChakraFiles(const std::string& path)
{
    std::error_code error;
    fs::path folder = fs::path(path).parent_path();
    std::string prefix = fs::path(path).filename().string();
    const bool isFolder = fs::is_directory(path, error);
    if (!isFolder && fs::exists(path, error))
    {
        const std::optional<TraceName> parts = SplitName(prefix);
        if (!parts || !parts->rank)
        {
            return parts ? std::optional(ChakraFiles{path, {path}, ""}) : std::nullopt;
        }
        prefix = parts->prefix;
    }
    auto traces = ListTraces(folder);
    if (isFolder && traces.count(prefix) == 0)
    {
        folder = path;
        traces = ListTraces(folder);
        if (traces.size() != 1)
        {
            throw InputError(path,
                             0,
                             traces.empty()
                                 ? "is a folder with no Chakra trace, whose files are NAME.RANK.et"
                                 : Concat("holds ", traces.size(), " traces; name one, such as ") +
                                       (folder / traces.begin()->first).string());
        }
        prefix = traces.begin()->first;
    }
    if (traces.count(prefix) == 0 && EndsWith(prefix, "."))
    {
        prefix.pop_back();
    }
    if (traces.count(prefix) == 0)
    {
        return std::nullopt;
    }
    ChakraFiles files = {(folder / prefix).string(), {}, ""};
    for (const auto& [rank, file] : traces.at(prefix))
    {
        if (rank != files.ranks.size())
        {
            throw InputError(
                file,
                0,
                Concat("is of rank ", rank, ", but there is no file of rank ", files.ranks.size()));
        }
        files.ranks.push_back(file);
    }
    if (fs::is_regular_file(files.prefix + ".json", error))
    {
        files.groups = files.prefix + ".json"; // Where symbolic_tensor_graph puts it.
    }
    return files;
}

} // namespace ns3::innet
