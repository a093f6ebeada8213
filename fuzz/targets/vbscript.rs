#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| everypath_fuzz::vbscript(text));
