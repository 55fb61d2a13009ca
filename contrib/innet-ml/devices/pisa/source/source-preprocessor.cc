// SPDX-License-Identifier: GPL-2.0-only

#include "source-preprocessor.h"

#include "ns3/innet-output-file.h"
#include "ns3/innet-process.h"
#include "ns3/innet-read-log.h"
#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <deque>
#include <filesystem>

namespace ns3::innet::pisa::source
{
namespace
{

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr size_t MAX_FILES = 4096;

/**
 * 3 CPU seconds, 1 GiB of memory, 16 MiB of output in blocks of 512 bytes, and 20 seconds in all:
 * the preprocessor itself opens a file whose name a macro gives, which might be a pipe.
 */
constexpr const char* BOUNDED_CPP = "ulimit -c 0; ulimit -t 3; ulimit -v 1048576; ulimit -f 32768; "
                                    "exec timeout -s KILL 20 cpp \"$@\"";

/// @return the text of an architecture's file, or null
const char*
FindBuiltIn(const std::string& name)
{
    static const std::map<std::string, const char*> files = {
        {
            "core.p4",
#include "source-core.p4.inc"
        },
        {
            "v1model.p4",
#include "source-v1model.p4.inc"
        },
        {
            "innet-tofino.p4",
#include "source-tofino.p4.inc"
        },
        {"tna.p4", "#include <innet-tofino.p4>\n"},
        {"t2na.p4", "#include <innet-tofino.p4>\n"}};
    const auto found = files.find(name);
    return found == files.end() ? nullptr : found->second;
}

/// @return why a file that is not there cannot be included
std::string
ExplainAbsence(const std::string& name)
{
    const std::string stem = fs::path(name).stem().string();
    for (const char* other : {"psa", "pna", "xsa", "t3na", "ebpf_model", "ubpf_model", "xdp_model"})
    {
        if (stem == other)
        {
            return Concat("the architecture ",
                          Quote(stem),
                          " is not supported; v1model, tna and t2na are");
        }
    }
    return StartsWith(name, "tofino/")
               ? "P4-14 is not supported"
               : Concat("there is no file ", Quote(name), "; --include=DIR says where to look");
}

/// @return the items between commas or, since a sweep takes those, semicolons; not those in
/// brackets
Words
SplitList(const std::string& list)
{
    Words items(1);
    int depth = 0;
    for (const char c : list)
    {
        depth += c == '(' ? 1 : c == ')' ? -1 : 0;
        (c == ',' || c == ';') && depth <= 0 ? items.push_back("") : items.back().push_back(c);
    }
    items.erase(std::remove(items.begin(), items.end(), ""), items.end());
    return items;
}

/// Copies of a program's files in one folder, in which each #include names a copy.
class Stage
{
  public:
    Stage(const std::string& path, const SourceOptions& options)
        : m_folders(SplitList(options.includes))
    {
        for (const std::string& folder : m_folders)
        {
            if (std::error_code ignored; !fs::is_directory(folder, ignored))
            {
                throw InputError("--include: there is no folder " + Quote(folder));
            }
        }
        for (Add(path, ReadTextFile(path, MAX_SOURCE_BYTES)); !m_waiting.empty();
             m_waiting.pop_front())
        {
            Copy(m_waiting.front());
        }
        m_folders.insert(m_folders.begin(), fs::absolute(path).parent_path().string());
    }

    /// @return whether any file has a line that includes the architecture's file @p name
    bool Mentions(const std::string& name) const
    {
        return m_copies.count(Concat("<", name, ">")) != 0;
    }

    SourceText Run(const Words& defines) const
    {
        const auto cpp = FindOnPath("cpp");
        if (!cpp)
        {
            throw InputError(NameOf(MAIN), 0, "P4 source needs the C preprocessor, cpp, on PATH");
        }
        NoteRead(*cpp);
        Words words = {"/bin/sh",
                       "-c",
                       BOUNDED_CPP,
                       "sh",
                       "-undef",
                       "-nostdinc",
                       "-x",
                       "assembler-with-cpp",
                       "-w",
                       "-Wfatal-errors",
                       "-ftrack-macro-expansion=0",
                       MAIN};
        for (const std::string& define : defines)
        {
            words.push_back("-D" + define);
        }
        for (const std::string& folder : m_folders) // For an #include whose name is a macro.
        {
            words.push_back("-I" + fs::absolute(folder).string());
        }
        ProcessOptions options;
        options.directory = m_stage.GetPath();
        options.environment = {{"LC_ALL", "C"}};
        ProcessResult result = RunProcess(words, options);
        if (result.status != 0)
        {
            throw InputError(Explain(result));
        }
        SourceText text(std::move(result.out), NameOf(MAIN), m_files);
        for (const std::string& file : text.GetFiles())
        {
            StartsWith(file, "/") ? NoteRead(file) : void();
        }
        return text;
    }

  private:
    static constexpr const char* MAIN = "copy-0";

    std::string NameOf(const std::string& copy) const
    {
        const auto found = m_files.find(copy);
        return found == m_files.end() ? copy : found->second.name;
    }

    /// @return the name of the copy
    std::string Add(const std::string& name, std::string text)
    {
        std::string copy = Concat("copy-", m_files.size());
        m_bytes += text.size();
        if (m_bytes > MAX_SOURCE_BYTES || m_files.size() == MAX_FILES)
        {
            throw InputError(name,
                             0,
                             Concat("a program may have ", MAX_FILES, " files, of 16 MiB in all"));
        }
        m_files[copy] = {name, std::move(text)};
        m_waiting.push_back(copy);
        return copy;
    }

    /// @return the copy of the file that @p from includes as @p name
    std::string Include(const std::string& name, const std::string& from, bool isQuoted)
    {
        if (const char* text = FindBuiltIn(name))
        {
            std::string& copy = m_copies[Concat("<", name, ">")];
            return copy.empty() ? copy = Add(Concat("<", name, ">"), text) : copy;
        }
        // <file> is looked for beside its includer last, since p4c is so often given -I. for it.
        Words folders = m_folders;
        folders.insert(isQuoted ? folders.begin() : folders.end(),
                       fs::path(from).parent_path().string());
        for (const std::string& folder : folders)
        {
            const fs::path path = fs::path(folder) / name;
            std::error_code absent;
            const fs::path real = fs::canonical(path, absent);
            if (!absent && !fs::is_regular_file(real, absent))
            {
                throw InputError(Quote(name) + " is not a plain file");
            }
            if (!absent)
            {
                std::string& copy = m_copies[real.string()];
                return copy.empty() ? copy = Add(path.string(),
                                                 ReadTextFile(path.string(), MAX_SOURCE_BYTES))
                                    : copy;
            }
        }
        throw InputError(ExplainAbsence(name));
    }

    /// A file that cannot be had is an error only if the preprocessor comes to its #include.
    void Copy(const std::string& copy)
    {
        const OriginalFile& file = m_files[copy];
        std::string text;
        for (size_t start = 0, end = 0; start < file.text.size(); start = end + 1)
        {
            end = std::min(file.text.find('\n', start), file.text.size());
            const std::string_view line = std::string_view(file.text).substr(start, end - start);
            const size_t open = StartsWith(Trim(line), "#") ? line.find_first_of("<\"") : line.npos;
            const size_t close =
                open == line.npos ? open : line.find(line[open] == '<' ? '>' : '"', open + 1);
            if (close == line.npos || Join(SplitWords(line.substr(0, open)), "") != "#include")
            {
                text.append(line).push_back('\n');
                continue;
            }
            std::string name;
            try
            {
                name = Include(std::string(line.substr(open + 1, close - open - 1)),
                               file.name,
                               line[open] == '"');
            }
            catch (const InputError& error)
            {
                name = Concat("absent-", m_problems.size());
                m_problems[name] = error.what();
            }
            text += Concat(line.substr(0, open), '"', name, '"', line.substr(close + 1), '\n');
        }
        m_stage.Write(copy, text);
    }

    std::string Explain(const ProcessResult& result) const
    {
        for (const std::string& line : Split(result.err, '\n'))
        {
            const size_t colon = line.find(':');
            const size_t error = std::min(line.find(" fatal error: "), line.find(" error: "));
            if (error == std::string::npos || line.find("internal compiler") != std::string::npos ||
                StartsWith(line, "cpp:") || StartsWith(line, "cc1:"))
            {
                continue;
            }
            const std::string message = line.substr(line.find("error: ", error) + 7, 300);
            const auto problem = m_problems.find(message.substr(0, message.find(':')));
            const std::string where =
                StartsWith(line, "<command-line>")
                    ? "--define:"
                    : NameOf(line.substr(0, colon)) + line.substr(colon, error - colon);
            return Concat(where, " ", problem != m_problems.end() ? problem->second : message);
        }
        return Concat(NameOf(MAIN),
                      ": its macros and includes take the preprocessor more than 16 MiB of text, "
                      "1 GiB of memory, 3 CPU seconds or 20 seconds of waiting");
    }

    TemporaryFolder m_stage;
    Words m_folders;
    std::map<std::string, OriginalFile> m_files;   ///< by the names of their copies
    std::map<std::string, std::string> m_copies;   ///< by the real paths of their files
    std::map<std::string, std::string> m_problems; ///< by the name that stands for a missing file
    std::deque<std::string> m_waiting;             ///< copies that are yet to be written
    uint64_t m_bytes = 0;
};

bool
Includes(const SourceText& text, const char* file)
{
    return std::count(text.GetFiles().begin(), text.GetFiles().end(), file) != 0;
}

} // namespace

SourceText
Preprocess(const std::string& path, const SourceOptions& options)
{
    const Words defines = SplitList(options.defines);
    bool namesTarget = false;
    for (const std::string& define : defines)
    {
        const std::string name = define.substr(0, define.find_first_of("=("));
        const auto isOdd = [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; };
        if (name.empty() || std::any_of(name.begin(), name.end(), isOdd))
        {
            throw InputError(Concat("--define: expected NAME or NAME=VALUE, not ", Quote(define)));
        }
        namesTarget = namesTarget || name == "__TARGET_TOFINO__";
    }
    const Stage stage(path, options);
    const auto run = [&](int chip) {
        Words all = {"__p4c__", chip == 0 ? "__TARGET_BMV2__" : Concat("__TARGET_TOFINO__=", chip)};
        all.insert(all.end(), defines.begin(), defines.end());
        return stage.Run(all);
    };
    // p4c is told the target, and defines its macro. Here the includes tell, or else the result.
    const bool hasFirst = stage.Mentions("tna.p4");
    const int chip = hasFirst ? (options.forTofino2 ? 2 : 1) : stage.Mentions("t2na.p4") ? 2 : 0;
    SourceText text = run(chip);
    if (chip != 0 && !namesTarget && Includes(text, "<v1model.p4>"))
    {
        return run(0);
    }
    return chip == 1 && !namesTarget && Includes(text, "<t2na.p4>") ? run(2) : std::move(text);
}

std::string
MakeOneFile(const SourceText& text)
{
    return Concat("#include <core.p4>\n#include <",
                  Includes(text, "<t2na.p4>") ? "t2na" : "tna",
                  ".p4>\n\n",
                  text.GetUsersText());
}

} // namespace ns3::innet::pisa::source
