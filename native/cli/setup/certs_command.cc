#include "cli/setup/certs_command.h"

#include <sys/stat.h>

#include <CLI/CLI.hpp>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>

#include "base/file.h"
#include "base/text.h"
#include "cli/common/json_text.h"
#include "cli/common/output.h"
#include "wire/tls/authority.h"
#include "wire/tls/credentials.h"

namespace stripeline::cli {
namespace {

namespace fs = std::filesystem;

constexpr int kAuthorityDays = 3650;
constexpr size_t kMaxSubjectBytes = 240;  // A file's name adds to it.
constexpr std::string_view kAuthorityName = "ca";

struct CertsArguments {
  std::string folder;
  std::map<Role, std::vector<std::string>> names;
  int days = 730;
  bool json = false;
};

Status CheckName(const std::string& name, Role role) {
  const std::string_view signs = role == Role::kHelper ? ".-_:" : ".-_@";
  const auto fits = [signs](unsigned char letter) {
    return std::isalnum(letter) != 0 || signs.find(static_cast<char>(letter)) != signs.npos;
  };
  if (!name.empty() && name.size() <= kMaxSubjectBytes && name[0] != '.' &&
      std::ranges::all_of(name, fits))
    return {};
  return MakeError(ErrorCode::kInvalidArgument,
                   "--{} takes names of 1 to {} letters, digits and \"{}\", not \"{:.64}\"",
                   RoleName(role), kMaxSubjectBytes, signs, name);
}

Result<std::vector<Applicant>> ApplicantsOf(const CertsArguments& arguments) {
  std::vector<Applicant> applicants;
  std::set<std::string> taken = {std::string(kAuthorityName)};
  for (const auto& [role, typed] : arguments.names) {
    for (const std::string& each : typed) {
      Applicant applicant{each, {role}, {}, std::chrono::days(arguments.days)};
      if (role == Role::kHelper && !each.empty()) {
        for (const std::string& host : CLI::detail::split(each, ',')) {
          SL_TRY(CheckName(applicant.hosts.emplace_back(Trimmed(host)), role));
        }
        applicant.name = applicant.hosts.front();
      }
      SL_TRY(CheckName(applicant.name, role));
      if (!taken.insert(LowerCase(applicant.name)).second) {
        return MakeError(ErrorCode::kInvalidArgument,
                         "the name {} is given twice, or is the CA's; choose another",
                         applicant.name);
      }
      applicants.push_back(std::move(applicant));
    }
  }
  return applicants;
}

TlsFiles FilesOf(const fs::path& folder, std::string_view name) {
  return {folder / "ca.pem", folder / fmt::format("{}.pem", name),
          folder / fmt::format("{}.key", name)};
}

Status Save(const Issued& issued, const TlsFiles& files) {
  const mode_t usual = ::umask(S_IRWXG | S_IRWXO);
  const Status key_saved = ReplaceFile(files.key, issued.key);
  ::umask(usual);
  if (!key_saved.ok()) return key_saved.error();
  return ReplaceFile(files.certificate, issued.certificate);
}

// An existing CA is never replaced.
Result<Issued> OpenAuthority(const TlsFiles& files, std::vector<std::string>& written) {
  if (fs::exists(files.certificate) || fs::exists(files.key)) {
    const Result<Credentials::Texts> texts = Credentials::Read(files);
    if (!texts.ok()) return texts.error().Within("the folder's CA needs both ca.pem and ca.key");
    return Issued{texts->certificate, texts->key};
  }
  SL_ASSIGN(Issued authority, MakeAuthority(std::chrono::days(kAuthorityDays)));
  SL_TRY(Save(authority, files));
  written.insert(written.end(), {files.certificate, files.key});
  return authority;
}

// Returns the files written.
Result<std::vector<std::string>> IssueAll(const fs::path& folder,
                                          const std::vector<Applicant>& applicants) {
  SL_TRY(MakeDirectories(folder));
  std::vector<std::string> written;
  SL_ASSIGN(const Issued authority, OpenAuthority(FilesOf(folder, kAuthorityName), written));
  for (const Applicant& applicant : applicants) {
    const TlsFiles files = FilesOf(folder, applicant.name);
    const Result<Issued> issued = Issue(authority, applicant);
    if (!issued.ok()) return issued.error().Within(files.ca);
    SL_TRY(Save(*issued, files));
    written.insert(written.end(), {files.certificate, files.key});
  }
  return written;
}

int Run(const CertsArguments& arguments) {
  if (arguments.folder.empty())
    return Fail(kExitUsage, "--dir needs a folder's path", arguments.json);
  const Result<std::vector<Applicant>> applicants = ApplicantsOf(arguments);
  if (!applicants.ok()) return Fail(kExitUsage, applicants.error().message, arguments.json);
  const Result<std::vector<std::string>> written = IssueAll(arguments.folder, *applicants);
  if (!written.ok()) return Fail(kExitFailure, written.error().message, arguments.json);
  if (arguments.json) return Print(JsonText({{"written", *written}}), kExitSuccess);
  std::string text;
  for (const std::string& path : *written) text += fmt::format("wrote {}\n", Printable(path));
  return Print(
      text + "Give each holder ca.pem and its own two files. Keep ca.key off the cluster.\n",
      kExitSuccess);
}

}  // namespace

void AddCertsCommand(CLI::App& app, int& exit_status) {
  const auto typed = std::make_shared<CertsArguments>();
  CLI::App* command =
      app.add_subcommand("certs", "Make a CA, and issue or renew certificates from it");
  command->add_option("--dir", typed->folder, "The folder of the CA and of what it issues")
      ->type_name("DIR")
      ->required();
  command
      ->add_option("--helper", typed->names[Role::kHelper],
                   "Hosts of helpers and of the coordinator")
      ->type_name("HOST[,ALIAS...]");
  command->add_option("--admin", typed->names[Role::kAdmin], "Those who may change things")
      ->type_name("NAME");
  command->add_option("--read-only", typed->names[Role::kReadOnly], "Those who may only look")
      ->type_name("NAME");
  command->add_option("--days", typed->days, "How long the certificates last")
      ->check(CLI::Range(1, kAuthorityDays))
      ->capture_default_str();
  command->add_flag("--json", typed->json, "Print one JSON object");
  command->callback([typed, &exit_status] { exit_status = Run(*typed); });
}

}  // namespace stripeline::cli
