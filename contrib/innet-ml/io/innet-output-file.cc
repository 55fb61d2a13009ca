// SPDX-License-Identifier: GPL-2.0-only

#include "innet-output-file.h"

#include "innet-disk.h"

#include "ns3/innet-interrupt.h"
#include "ns3/innet-log.h"
#include "ns3/innet-text.h"

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <unistd.h>
#include <utility>

namespace ns3::innet
{

namespace fs = std::filesystem;

OutputFile::OutputFile(std::string path)
    : m_path(std::move(path)),
      m_file(std::fopen(m_path.c_str(), "wbe"))
{
    if (m_file == nullptr)
    {
        Fail();
    }
    LogDetail("writing " + m_path);
}

OutputFile::~OutputFile()
{
    if (m_file != nullptr)
    {
        std::fclose(m_file);
    }
}

void
OutputFile::Write(std::string_view bytes)
{
    if (m_file == nullptr)
    {
        throw std::logic_error(m_path + " was written after it was closed");
    }
    if (!bytes.empty() && std::fwrite(bytes.data(), 1, bytes.size(), m_file) != bytes.size())
    {
        Fail();
    }
}

void
OutputFile::Close()
{
    if (m_file != nullptr && std::fclose(std::exchange(m_file, nullptr)) != 0)
    {
        Fail();
    }
}

void
OutputFile::Fail() const
{
    throw WriteError(m_path);
}

void
WriteFileAtomically(const std::string& path, std::string_view content)
{
    const InterruptsHeld held;
    const std::string aside = Concat(path, ".partial-", getpid());
    try
    {
        WriteFile(aside, content);
        SyncToDisk(aside);
        fs::rename(aside, path);
    }
    catch (const std::exception&)
    {
        const std::string cause = std::strerror(errno);
        std::remove(aside.c_str());
        throw WriteError(path, cause);
    }
}

TemporaryFolder::TemporaryFolder()
    : m_path(fs::absolute(fs::temp_directory_path() / "innet-XXXXXX"))
{
    const InterruptsHeld held;
    if (mkdtemp(m_path.data()) == nullptr)
    {
        throw WriteError(m_path);
    }
    NoteUnfinished(m_path);
}

TemporaryFolder::~TemporaryFolder()
{
    std::error_code ignored;
    fs::remove_all(m_path, ignored);
    ForgetUnfinished(m_path);
}

std::string
TemporaryFolder::GetPath(const std::string& name) const
{
    return name.empty() ? m_path : m_path + "/" + name;
}

std::string
TemporaryFolder::Write(const std::string& name, std::string_view content) const
{
    std::string path = GetPath(name);
    fs::create_directories(fs::path(path).parent_path());
    WriteFile(path, content);
    return path;
}

} // namespace ns3::innet
