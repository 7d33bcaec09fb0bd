-- Compile the library first, from the top folder:
--   cc -shared -fPIC -Iinclude examples/plugin/atmosphere.c -o examples/plugin/atmosphere.so
CREATE FUNCTION celsius(kelvin float8) RETURNS float8 LANGUAGE C AS 'atmosphere.so', 'celsius';
CREATE AGGREGATE steepest_rise(float8) RETURNS float8 LANGUAGE C AS 'atmosphere.so', 'steepest_rise';
CREATE AGGREGATE prevailing_wind(int) RETURNS text LANGUAGE C AS 'atmosphere.so', 'prevailing_wind';

CREATE STREAM weather (minute bigint, station text, kelvin float8, bearing int)
TIME BY minute FROM 'weather.csv';

SELECT RSTREAM(station, round(min(celsius(kelvin))::numeric, 1) AS lowest,
               round(steepest_rise(kelvin)::numeric, 1) AS rise, prevailing_wind(bearing) AS wind)
FROM weather [RANGE 6 SLIDE 4]
GROUP BY station;
