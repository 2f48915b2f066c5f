package main

// Any worker takes any job from the one ingest queue.
func decoderFor(ext string) string {
	switch ext {
	case ".mp4", ".mov", ".webm":
		return "ffmpeg"
	case ".kraw":
		return "/opt/tools/kdecode"
	}
	return ""
}
