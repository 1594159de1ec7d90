port_of(settings) = parse(Int, settings["port"])

function connect_to(settings)
    try
        port_of(settings)
    catch
        error("the settings cannot be used")
    end
end

connect_to(Dict("host" => "localhost"))
