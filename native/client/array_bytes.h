#pragma once

#include <jni.h>

#include <cstddef>
#include <span>

namespace stripeline::client {

// The contents of a Java byte array, held without stopping the garbage collector.
class ArrayBytes {
 public:
  ArrayBytes(JNIEnv* env, jbyteArray array)
      : env_(env),
        array_(array),
        size_(env->GetArrayLength(array)),
        data_(env->GetByteArrayElements(array, nullptr)) {}
  ArrayBytes(const ArrayBytes&) = delete;
  ArrayBytes& operator=(const ArrayBytes&) = delete;
  ~ArrayBytes() {
    if (ok()) env_->ReleaseByteArrayElements(array_, data_, JNI_ABORT);
  }

  // If not, OutOfMemoryError is pending.
  bool ok() const { return data_ != nullptr; }

  template <typename T>
  std::span<const T> As() const {
    return {reinterpret_cast<const T*>(data_), size_};
  }

 private:
  JNIEnv* env_;
  jbyteArray array_;
  size_t size_;
  jbyte* data_;
};

}  // namespace stripeline::client
