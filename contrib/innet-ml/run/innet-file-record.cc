// SPDX-License-Identifier: GPL-2.0-only

#include "innet-file-record.h"

#include "ns3/innet-digest.h"
#include "ns3/innet-error.h"
#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <filesystem>
#include <optional>

namespace ns3::innet
{

namespace fs = std::filesystem;

namespace
{

using Words = std::vector<std::string>;

/// @return What @p read gives, or nothing for a file that is absent, damaged or someone else's.
template <typename Read>
auto
TryToRead(Read read) -> std::optional<decltype(read())>
{
    try
    {
        return read();
    }
    catch (const InputError&)
    {
        return std::nullopt;
    }
}

Words
ListResultFiles(const std::string& folder, const std::string& marker)
{
    const Document file = ReadJsonFile(folder + "/" + marker);
    file.RequireFormat(1);
    Words names = file.Has("swept") ? Words{"results.csv", "summary.csv"} : file.GetTexts("files");
    names.push_back(marker);
    return names;
}

FileRecord
InferRecord(const std::string& folder)
{
    FileRecord record;
    const auto adopt = [&](const std::string& marker, const Words& names) {
        for (const std::string& name : names)
        {
            const std::string digest = StaysInside(name) ? DigestWritten(folder + "/" + name) : "";
            if (!digest.empty())
            {
                record[marker][name] = digest;
            }
        }
    };
    for (const char* marker :
         {"summary.json", "sweep.json", "design.json", "export.json", "compile.json"})
    {
        adopt(marker, TryToRead([&] { return ListResultFiles(folder, marker); }).value_or(Words()));
    }
    const std::string page =
        TryToRead([&] { return ReadBinaryFile(folder + "/" + REPORT_PAGE); }).value_or("");
    const bool overlay = page.find(" runs compared</p></header>") != std::string::npos;
    if (overlay || record.count("summary.json") > 0 || record.count("sweep.json") > 0)
    {
        adopt(REPORT_PAGE, ListPageFiles(page));
    }
    return record;
}

} // namespace

Words
ListPageFiles(const std::string& page)
{
    Words stems = {"plots/throughput",
                   "plots/breakdown",
                   "plots/operation-latency-cdf",
                   "plots/operation-latency-tail",
                   "plots/packet-latency-cdf",
                   "plots/packet-latency-tail"};
    for (std::size_t end = 0; (end = page.find(".gp</code>", end + 1)) != std::string::npos;)
    {
        const std::size_t start = page.rfind('>', end) + 1;
        stems.push_back(page.substr(start, end - start));
    }
    Words names = {REPORT_PAGE};
    for (const std::string& stem : stems)
    {
        names.insert(names.end(), {stem + ".gp", stem + ".dat", stem + ".svg"});
    }
    return names;
}

FileRecord
ReadFileRecord(const std::string& folder)
{
    const std::string path = folder + "/" + FILE_RECORD;
    if (!fs::exists(path))
    {
        return InferRecord(folder);
    }
    // With a damaged record, nothing is known to be ours.
    FileRecord record;
    if (const auto file = TryToRead([&path] { return ReadJsonFile(path); }))
    {
        file->RequireFormat(1);
        for (const auto& [marker, files] : file->At("results").GetMembers())
        {
            record[marker] = ReadWrittenFiles(files);
        }
    }
    return record;
}

std::string
FormatFileRecord(const FileRecord& record)
{
    Document results = Document::Map();
    for (const auto& [marker, files] : record)
    {
        if (!files.empty())
        {
            results.Set(marker, DescribeWrittenFiles(files));
        }
    }
    return Document::Map({{"format", 1}, {"results", results}}).ToJson();
}

Document
DescribeWrittenFiles(const WrittenFiles& files)
{
    Document list = Document::List();
    for (const auto& [name, digest] : files)
    {
        list.Append(Document::ListOf(Words{name, digest}));
    }
    return list;
}

WrittenFiles
ReadWrittenFiles(const Document& list)
{
    WrittenFiles files;
    for (const Document& pair : list.GetItems())
    {
        if (StaysInside(pair.At(0).AsText()))
        {
            files[pair.At(0).AsText()] = pair.At(1).AsText();
        }
    }
    return files;
}

std::string
DigestWritten(const std::string& path)
{
    std::error_code absent;
    if (!fs::is_regular_file(fs::symlink_status(path, absent)))
    {
        return "";
    }
    if (!EndsWith(path, "/summary.json"))
    {
        return DigestFile(path);
    }
    // Its last member differs between equal runs, whose records are to be equal too.
    const std::string text = ReadBinaryFile(path);
    return DigestText(text.substr(0, text.rfind("\n  \"host\": {")));
}

bool
StaysInside(const std::string& name)
{
    const fs::path path = name;
    return !path.empty() && path.is_relative() &&
           std::find(path.begin(), path.end(), "..") == path.end();
}

} // namespace ns3::innet
