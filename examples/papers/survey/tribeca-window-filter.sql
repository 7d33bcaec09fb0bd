-- Survey, section 4.4.3, in words: Tribeca's window filter compares each row with a sliding window.
-- Here it finds the resets that answer one of the last four SYN packets: the ports that were closed.
CREATE STREAM packets TIME BY ts FROM '../../traffic.pcap';

FROM packets [NOW] AS p
|> WHERE p.rst
|> JOIN (FROM packets |> WHERE syn) [ROWS 4] AS w ON w.src = p.dst AND w.dst_port = p.src_port
|> SELECT w.src, w.dst_port
|> ISTREAM;
