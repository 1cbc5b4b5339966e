int tsrt_placeholder;
