// The native methods of io.stripeline.client.WriteIndex, on top of the C API. Java has checked the
// arguments, so only memory can run out.
#include <jni.h>

#include <array>

#include "client/stripeline.h"

namespace {

constexpr size_t kLongsPerPiece = 3;

stripeline_index* IndexOf(jlong handle) {
  return reinterpret_cast<stripeline_index*>(handle);  // NOLINT(performance-no-int-to-ptr)
}

bool Check(JNIEnv* env, stripeline_status status) {
  if (status == STRIPELINE_OK) return true;
  jclass error = env->FindClass("java/lang/OutOfMemoryError");
  if (error != nullptr) env->ThrowNew(error, stripeline_last_error());
  return false;
}

}  // namespace

extern "C" {

JNIEXPORT jlong JNICALL Java_io_stripeline_client_WriteIndex_openIndex(JNIEnv* env, jclass) {
  stripeline_index* index = nullptr;
  Check(env, stripeline_index_open(&index));
  return reinterpret_cast<jlong>(index);
}

JNIEXPORT void JNICALL Java_io_stripeline_client_WriteIndex_putPiece(JNIEnv* env, jclass,
                                                                     jlong index, jlong offset,
                                                                     jlong bytes, jlong place) {
  const stripeline_piece write{static_cast<uint64_t>(offset), static_cast<uint64_t>(bytes),
                               static_cast<uint64_t>(place)};
  Check(env, stripeline_index_put(IndexOf(index), &write));
}

// Gives the offset, length and place of each of the first pieces, or of none if there is none.
JNIEXPORT jlongArray JNICALL Java_io_stripeline_client_WriteIndex_findPieces(JNIEnv* env, jclass,
                                                                             jlong index,
                                                                             jlong offset,
                                                                             jlong bytes) {
  std::array<stripeline_piece, 256> pieces{};
  static_assert(sizeof(stripeline_piece) == kLongsPerPiece * sizeof(jlong));
  size_t count = pieces.size();
  if (!Check(env, stripeline_index_find(IndexOf(index), offset, bytes, pieces.data(), &count)))
    return nullptr;
  const auto longs = static_cast<jsize>(count * kLongsPerPiece);
  jlongArray found = env->NewLongArray(longs);
  if (found != nullptr)
    env->SetLongArrayRegion(found, 0, longs, reinterpret_cast<const jlong*>(pieces.data()));
  return found;
}

JNIEXPORT void JNICALL Java_io_stripeline_client_WriteIndex_closeIndex(JNIEnv*, jclass,
                                                                       jlong index) {
  stripeline_index_close(IndexOf(index));
}

}  // extern "C"
