// SPDX-License-Identifier: GPL-2.0-only

#include "innet-output-folder.h"

#include "innet-document.h"
#include "innet-error.h"
#include "innet-interrupt.h"
#include "innet-output-file.h"
#include "innet-text.h"

#include <algorithm>
#include <cerrno>
#include <fcntl.h>
#include <filesystem>
#include <sys/file.h>
#include <unistd.h>

namespace ns3::innet
{

namespace fs = std::filesystem;

namespace
{

/// Creating a folder succeeds for one process only, so runs that start together get one each.
std::string
CreateNumberedFolder(const std::string& stem, std::error_code& error)
{
    std::string path = "results";
    fs::create_directories(path, error);
    for (uint64_t number = 1; !error || error == std::errc::file_exists; ++number)
    {
        path = Concat("results/", stem, '-', number);
        if (fs::create_directory(path, error))
        {
            break;
        }
    }
    return path;
}

bool
StaysInside(const fs::path& name)
{
    return !name.empty() && name.is_relative() &&
           std::find(name.begin(), name.end(), "..") == name.end();
}

} // namespace

OutputFolder::OutputFolder(const std::string& path, const std::string& stem, bool force)
    : m_path(path),
      m_force(force),
      m_created(path.empty())
{
    const InterruptsHeld held;
    std::error_code error;
    if (path.empty())
    {
        m_path = CreateNumberedFolder(stem, error);
    }
    else
    {
        m_created = fs::create_directories(path, error);
    }
    m_staging = m_path + "/.partial";
    if (!error)
    {
        m_lock = open(m_path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        // Some network file systems have no locks; only a lock that is held stops us.
        if (m_lock >= 0 && flock(m_lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        {
            close(m_lock);
            throw InputError("--out: " + Quote(m_path) + " is in use by another run");
        }
        fs::remove_all(m_staging, error);
        fs::create_directory(m_staging, error);
    }
    if (error)
    {
        close(m_lock);
        throw InputError("--out: cannot write to " + Quote(m_path) + ": " + error.message());
    }
    NoteUnfinished(m_staging, m_created);
}

OutputFolder::~OutputFolder()
{
    std::error_code ignored;
    fs::remove_all(m_staging, ignored);
    if (m_created)
    {
        rmdir(m_path.c_str());
    }
    ForgetUnfinished(m_staging);
    close(m_lock);
}

const std::string&
OutputFolder::GetPath() const
{
    return m_path;
}

void
OutputFolder::CheckFree(const std::string& name) const
{
    if (!m_force && fs::exists(fs::path(m_path) / name))
    {
        throw InputError(Concat("--out: ",
                                Quote(m_path),
                                " already holds ",
                                name,
                                "; choose another folder, or add --force to replace it"));
    }
}

std::string
OutputFolder::Stage(const std::string& name)
{
    if (!StaysInside(name))
    {
        throw InputError(Quote(name) + " is not a file name inside the output folder");
    }
    CheckFree(name);
    const fs::path path = fs::path(m_staging) / name;
    fs::create_directories(path.parent_path());
    return path;
}

void
OutputFolder::Write(const std::string& name, std::string_view content)
{
    OutputFile file(Stage(name));
    file.Write(content);
    file.Close();
}

std::vector<std::string>
OutputFolder::ListStaged() const
{
    std::vector<std::string> names;
    for (const auto& entry : fs::recursive_directory_iterator(m_staging))
    {
        if (!entry.is_directory())
        {
            names.push_back(entry.path().lexically_relative(m_staging));
        }
    }
    std::sort(names.begin(), names.end());
    return names;
}

std::vector<std::string>
OutputFolder::ListEarlier(const std::string& manifest) const
{
    try
    {
        return ReadJsonFile(m_path + "/" + manifest).GetTexts("files");
    }
    catch (const InputError&)
    {
        return {}; // No earlier result is there.
    }
}

void
OutputFolder::Commit(const std::string& marker, const std::vector<std::string>& stale)
{
    const fs::path folder = m_path;
    std::vector<std::string> names = ListStaged();
    std::stable_partition(names.begin(), names.end(), [&marker](const std::string& name) {
        return name != marker;
    });
    // All that can fail comes before an earlier result is touched.
    const InterruptsHeld held;
    for (const std::string& name : names)
    {
        fs::create_directories((folder / name).parent_path());
        if (fs::is_directory(fs::symlink_status(folder / name)))
        {
            throw InputError(folder / name, 0, "cannot be written: it is a folder");
        }
    }
    std::error_code ignored;
    if (m_force && !marker.empty())
    {
        fs::remove(folder / marker);
    }
    for (const std::string& name : stale)
    {
        if (m_force && StaysInside(name))
        {
            fs::remove(folder / name, ignored);
        }
    }
    for (const std::string& name : names)
    {
        fs::rename(fs::path(m_staging) / name, folder / name);
    }
}

} // namespace ns3::innet
