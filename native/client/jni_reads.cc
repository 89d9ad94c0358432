// The native methods of io.stripeline.client.BlockReads, on top of the C API.
#include <jni.h>

#include <deque>
#include <new>
#include <string>
#include <vector>

#include "base/buffer.h"
#include "client/reads/reader.h"

namespace {

// Null with an exception pending.
jbyteArray ArrayOf(JNIEnv* env, std::string_view bytes) {
  const auto length = static_cast<jsize>(bytes.size());
  jbyteArray array = env->NewByteArray(length);
  if (array != nullptr)
    env->SetByteArrayRegion(array, 0, length, reinterpret_cast<const jbyte*>(bytes.data()));
  return array;
}

// Leaves a CallException pending.
void Throw(JNIEnv* env, jclass reads, stripeline_status status, std::string_view message) {
  jmethodID make =
      env->GetStaticMethodID(reads, "failure", "(I[B)Lio/stripeline/client/CallException;");
  jbyteArray text = make == nullptr ? nullptr : ArrayOf(env, message);
  if (text == nullptr) return;
  jobject failure = env->CallStaticObjectMethod(reads, make, static_cast<jint>(status), text);
  if (env->ExceptionCheck() == JNI_FALSE) env->Throw(static_cast<jthrowable>(failure));
}

std::string CopyOf(JNIEnv* env, jbyteArray array) {
  std::string bytes(env->GetArrayLength(array), '\0');
  env->GetByteArrayRegion(array, 0, static_cast<jsize>(bytes.size()),
                          reinterpret_cast<jbyte*>(bytes.data()));
  return bytes;
}

// A BlockGroup as the C API takes it.
class GroupCopy {
 public:
  explicit GroupCopy(JNIEnv* env) : env_(env) {}

  // False with an exception pending, if the jar and the library are of different releases.
  bool Fill(jobject group) {
    group_ = {.size = sizeof group_,
              .store = Text(group, "store"),
              .pool = Text(group, "pool"),
              .id = Long(group, "id"),
              .generation = static_cast<uint64_t>(Long(group, "generation")),
              .code = Text(group, "code"),
              .cell_bytes = static_cast<uint64_t>(Long(group, "cellBytes")),
              .data_bytes = static_cast<uint64_t>(Long(group, "dataBytes"))};
    auto* blocks = static_cast<jobjectArray>(
        Object(group, "blocks", "[Lio/stripeline/client/BlockGroup$Block;"));
    for (jsize i = 0; ok() && i < env_->GetArrayLength(blocks); ++i) {
      jobject block = env_->GetObjectArrayElement(blocks, i);
      AddBlock(block);
      env_->DeleteLocalRef(block);
    }
    group_.blocks = blocks_.data();
    group_.block_count = blocks_.size();
    return ok();
  }

  const stripeline_group& get() const { return group_; }

 private:
  bool ok() const { return env_->ExceptionCheck() == JNI_FALSE; }

  void AddBlock(jobject block) {
    jfieldID index = Field(block, "index", "I");
    auto* token = static_cast<jbyteArray>(Object(block, "token", "[B"));
    if (!ok()) return;
    const std::string& bytes = texts_.emplace_back(CopyOf(env_, token));
    env_->DeleteLocalRef(token);
    blocks_.push_back({static_cast<uint32_t>(env_->GetIntField(block, index)), Text(block, "node"),
                       Text(block, "rack"), Text(block, "helper"), bytes.data(), bytes.size()});
  }

  jfieldID Field(jobject owner, const char* name, const char* signature) {
    if (!ok()) return nullptr;
    jclass type = env_->GetObjectClass(owner);
    jfieldID field = env_->GetFieldID(type, name, signature);
    env_->DeleteLocalRef(type);
    return field;
  }

  jobject Object(jobject owner, const char* name, const char* signature) {
    jfieldID field = Field(owner, name, signature);
    return field == nullptr ? nullptr : env_->GetObjectField(owner, field);
  }

  jlong Long(jobject owner, const char* name) {
    jfieldID field = Field(owner, name, "J");
    return field == nullptr ? 0 : env_->GetLongField(owner, field);
  }

  const char* Text(jobject owner, const char* name) {
    auto* text = static_cast<jstring>(Object(owner, name, "Ljava/lang/String;"));
    if (text == nullptr) return nullptr;
    std::string& copy = texts_.emplace_back(env_->GetStringUTFLength(text) + 1, '\0');
    env_->GetStringUTFRegion(text, 0, env_->GetStringLength(text), copy.data());
    env_->DeleteLocalRef(text);
    return copy.c_str();
  }

  JNIEnv* env_;
  std::deque<std::string> texts_;
  std::vector<stripeline_block> blocks_;
  stripeline_group group_{};
};

stripeline_client* ClientOf(jlong handle) {
  return reinterpret_cast<stripeline_client*>(handle);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace

extern "C" {

JNIEXPORT jlong JNICALL Java_io_stripeline_client_BlockReads_openClient(JNIEnv* env, jclass reads,
                                                                        jbyteArray ca_file,
                                                                        jint patience_ms) try {
  const std::string ca = CopyOf(env, ca_file);
  const stripeline_options options{.size = sizeof options,
                                   .ca_file = ca.c_str(),
                                   .patience_ms = static_cast<uint32_t>(patience_ms)};
  stripeline_client* client = nullptr;
  const stripeline_status status = stripeline_open(&options, &client);
  if (status != STRIPELINE_OK) Throw(env, reads, status, stripeline_last_error());
  return reinterpret_cast<jlong>(client);
} catch (const std::exception& error) {
  Throw(env, reads, STRIPELINE_BUSY, error.what());
  return 0;
}

// An array is filled from a copy, since holding it across the network would stop the collector.
JNIEXPORT void JNICALL Java_io_stripeline_client_BlockReads_readBlock(
    JNIEnv* env, jclass reads, jlong client, jobject group, jint index, jlong offset,
    jobject direct, jbyteArray array, jint start, jint length) try {
  GroupCopy copy(env);
  if (!copy.Fill(group)) return;
  const stripeline::Buffer scratch(direct == nullptr ? length : 0);
  auto* base =
      direct == nullptr ? nullptr : static_cast<uint8_t*>(env->GetDirectBufferAddress(direct));
  uint8_t* out = direct == nullptr ? scratch.data() : base == nullptr ? nullptr : base + start;
  const stripeline_status status =
      stripeline_read(ClientOf(client), &copy.get(), index, offset, out, length);
  if (status != STRIPELINE_OK) return Throw(env, reads, status, stripeline_last_error());
  if (direct == nullptr)
    env->SetByteArrayRegion(array, start, length, reinterpret_cast<const jbyte*>(out));
} catch (const std::exception& error) {
  Throw(env, reads, STRIPELINE_BUSY, error.what());
}

JNIEXPORT jbyteArray JNICALL Java_io_stripeline_client_BlockReads_callHelper(
    JNIEnv* env, jclass reads, jlong client, jbyteArray helper, jboolean is_read, jbyteArray call,
    jbyteArray out) try {
  const jsize length = env->GetArrayLength(out);
  const stripeline::Buffer scratch(length);
  const auto send = is_read == JNI_TRUE ? &stripeline_client::ReadAt : &stripeline_client::Encode;
  const auto reply =
      (ClientOf(client)->*send)(CopyOf(env, helper), CopyOf(env, call), scratch.View(0, length));
  if (!reply.ok()) {
    Throw(env, reads, static_cast<stripeline_status>(reply.error().code), reply.error().message);
    return nullptr;
  }
  if (!reply->error)
    env->SetByteArrayRegion(out, 0, length, reinterpret_cast<const jbyte*>(scratch.data()));
  return ArrayOf(env, reply->message);
} catch (const std::exception& error) {
  Throw(env, reads, STRIPELINE_BUSY, error.what());
  return nullptr;
}

JNIEXPORT jboolean JNICALL Java_io_stripeline_client_BlockReads_lastReadMetDispute(JNIEnv*,
                                                                                   jclass) {
  return stripeline_last_read_met_dispute() != 0 ? JNI_TRUE : JNI_FALSE;
}

JNIEXPORT void JNICALL Java_io_stripeline_client_BlockReads_closeClient(JNIEnv*, jclass,
                                                                        jlong client) {
  stripeline_close(ClientOf(client));
}

}  // extern "C"
