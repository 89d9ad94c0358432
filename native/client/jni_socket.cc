// The native methods of io.stripeline.client.NativeSocket, which states their contracts.
#include <jni.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "client/array_bytes.h"
#include "client/packet_socket.h"

namespace {

using stripeline::client::ArrayBytes;
using stripeline::client::kMaxDescriptors;

// Leaves a Java exception pending for a negated errno.
void Throw(JNIEnv* env, ssize_t failure) {
  const int error = static_cast<int>(-failure);
  jclass type = env->FindClass(error == ETIMEDOUT ? "java/net/SocketTimeoutException"
                                                  : "java/io/IOException");
  if (type == nullptr) return;
  char buffer[128];
  const char* text = strerror_r(error, buffer, sizeof buffer);
  // ThrowNew takes modified UTF-8, and the C library's text is in the locale's encoding.
  char ascii[sizeof buffer] = {};
  for (size_t i = 0; text[i] != '\0' && i + 1 < sizeof ascii; ++i) {
    ascii[i] = static_cast<unsigned char>(text[i]) < 0x80 ? text[i] : '?';
  }
  env->ThrowNew(type, ascii);
}

// JNI may read FileDescriptor's private field on every Java version; reflection may not.
// Returns false with an exception pending.
bool ReadDescriptors(JNIEnv* env, jobjectArray files, std::span<int> descriptors) {
  jclass type = env->FindClass("java/io/FileDescriptor");
  jfieldID field = type == nullptr ? nullptr : env->GetFieldID(type, "fd", "I");
  if (field == nullptr) return false;
  for (size_t i = 0; i < descriptors.size(); ++i) {
    jobject file = env->GetObjectArrayElement(files, static_cast<jsize>(i));
    descriptors[i] = file == nullptr ? -1 : env->GetIntField(file, field);
  }
  return true;
}

}  // namespace

extern "C" {

JNIEXPORT jint JNICALL Java_io_stripeline_client_NativeSocket_connect(JNIEnv* env, jclass,
                                                                      jbyteArray path,
                                                                      jint timeout_ms) {
  const ArrayBytes name(env, path);
  if (!name.ok()) return -1;
  const int socket = stripeline::client::ConnectPacketSocket(name.As<char>(), timeout_ms);
  if (socket < 0) Throw(env, socket);
  return socket;
}

JNIEXPORT void JNICALL Java_io_stripeline_client_NativeSocket_send(JNIEnv* env, jclass, jint socket,
                                                                   jbyteArray packet,
                                                                   jobjectArray files,
                                                                   jint timeout_ms) {
  const size_t count = env->GetArrayLength(files);
  if (count > kMaxDescriptors) return Throw(env, -EINVAL);
  int storage[kMaxDescriptors];
  const std::span<int> descriptors(storage, count);
  if (count > 0 && !ReadDescriptors(env, files, descriptors)) return;
  const ArrayBytes bytes(env, packet);
  if (!bytes.ok()) return;
  const int status =
      stripeline::client::SendPacket(socket, bytes.As<std::byte>(), descriptors, timeout_ms);
  if (status < 0) Throw(env, status);
}

JNIEXPORT jint JNICALL Java_io_stripeline_client_NativeSocket_receive(JNIEnv* env, jclass,
                                                                      jint socket, jobject buffer,
                                                                      jint timeout_ms) {
  auto* data = static_cast<std::byte*>(env->GetDirectBufferAddress(buffer));
  const auto capacity = static_cast<size_t>(env->GetDirectBufferCapacity(buffer));
  const ssize_t length =
      data == nullptr ? -EINVAL
                      : stripeline::client::ReceivePacket(socket, {data, capacity}, timeout_ms);
  if (length < 0) Throw(env, length);
  return static_cast<jint>(length);
}

JNIEXPORT void JNICALL Java_io_stripeline_client_NativeSocket_shutdown(JNIEnv*, jclass,
                                                                       jint socket) {
  shutdown(socket, SHUT_RDWR);
}

JNIEXPORT void JNICALL Java_io_stripeline_client_NativeSocket_close(JNIEnv*, jclass, jint socket) {
  close(socket);
}

}  // extern "C"
